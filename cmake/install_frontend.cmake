# Installs the front end in ${module_folder}, for Tepui's own package and for the Python one.
#
# It takes along the libraries that the system does not have. They get a folder of their own: the modules' is on the
# run path of users' programs, which may have a glslang of their own. The C++ runtime is always the system's, since a
# process has only one.
set_target_properties(tepui_frontend PROPERTIES INSTALL_RPATH $ORIGIN/bundled)
install(TARGETS tepui_frontend RUNTIME_DEPENDENCY_SET frontend_libraries LIBRARY DESTINATION ${module_folder})
install(RUNTIME_DEPENDENCY_SET frontend_libraries
  PRE_EXCLUDE_REGEXES "^lib(stdc\\+\\+|gcc_s)\\." POST_EXCLUDE_REGEXES "^(/usr)?/lib"
  LIBRARY DESTINATION ${module_folder}/bundled)
