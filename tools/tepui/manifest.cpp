#include "manifest.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "support/error.hpp"
#include "support/system/files.hpp"
#include "support/system/system_paths.hpp"
#include "support/text.hpp"

namespace tepui::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr size_t kMostManifestBytes = 64 << 20, kMostPermutations = 1 << 18;
constexpr int kMostManifestDepth = 8;

/// One value of an axis, or one named permutation.
struct Choice {
  std::string label;
  std::vector<std::string> defines;
};

void check_fields(const Json& object, std::initializer_list<std::string_view> known) {
  if (!object.is_object()) fail("it must be an object");
  for (const auto& item : object.items()) {
    if (std::ranges::count(known, item.key()) != 0) continue;
    std::string names;
    for (const std::string_view name : known) append_to_list(names, name);
    fail("there is no field '{}' (there are: {})", item.key(), names);
  }
}

std::string text_field(const Json& object, const char* field) {
  if (!object.contains(field)) return "";
  if (!object[field].is_string()) fail("'{}' must be a string", field);
  return object[field];
}

std::vector<std::string> text_list(const Json& object, const std::string& field) {
  if (!object.contains(field)) return {};
  const Json& list = object[field];
  if (!list.is_array() || !std::all_of(list.begin(), list.end(), [](const Json& each) { return each.is_string(); }))
    fail("'{}' must be a list of strings", field);
  return list.get<std::vector<std::string>>();
}

bool is_label_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '-' || letter == '.';
}

/// A label becomes a part of a file's name.
std::string checked_label(const std::string& label) {
  if (!std::ranges::all_of(label, is_label_letter))
    fail("the label '{}' may have only letters, digits and the characters _ - .", label);
  return label;
}

std::vector<Choice> named_choices(const Json& permutations) {
  if (!permutations.is_object() || permutations.empty()) fail("'permutations' must give labels their lists of defines");
  std::vector<Choice> choices;
  for (const auto& item : permutations.items())
    choices.push_back({checked_label(item.key()), text_list(permutations, item.key())});
  return choices;
}

/// Null leaves the macro undefined, and adds nothing to the label.
std::vector<Choice> choices_on_axis(const std::string& macro, const Json& values) {
  if (!values.is_array() || values.empty()) fail("the axis '{}' must be a list of values", macro);
  std::vector<Choice> choices;
  for (const Json& value : values) {
    if (value.is_null()) {
      choices.emplace_back();
      continue;
    }
    if (!value.is_string() && !value.is_number()) fail("a value of the axis '{}' is no string, number or null", macro);
    const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
    std::string label = format("{}-{}", macro, text);
    std::ranges::replace_if(label, std::not_fn(is_label_letter), '_');
    choices.push_back({label, {format("{}={}", macro, text)}});
  }
  return choices;
}

void multiply(std::vector<Permutation>& permutations, const std::vector<Choice>& choices) {
  if (permutations.size() * choices.size() > kMostPermutations)
    fail("there are more permutations than the limit of {}", kMostPermutations);
  for (const Permutation& base : std::exchange(permutations, {})) {
    for (const Choice& choice : choices) {
      Permutation& product = permutations.emplace_back(base);
      if (!product.label.empty() && !choice.label.empty()) product.label += '.';
      product.label += choice.label;
      product.defines.insert(product.defines.end(), choice.defines.begin(), choice.defines.end());
    }
  }
}

bool leaves_its_folder(const std::filesystem::path& path) {
  return path.has_root_path() || *path.lexically_normal().begin() == "..";
}

/// What the outputs are called before their labels.
std::string output_name(const Json& shader, const std::string& input) {
  const std::string name = text_field(shader, "name");
  if (!name.empty() && leaves_its_folder(system_path(name))) fail("the name '{}' leaves the output folder", name);
  if (!name.empty()) return path_text(system_path(name).lexically_normal());
  const std::filesystem::path path = system_path(input);
  return without_language(path_text(leaves_its_folder(path) ? path.filename() : path.lexically_normal()));
}

std::vector<Permutation> permutations_of(const Json& shader, const std::string& manifest) {
  check_fields(shader, {"input", "label", "defines", "options", "permutations", "axes", "name", "symbol", "header"});
  const std::string input = text_field(shader, "input");
  if (input.empty()) fail("it has no 'input'");
  if (shader.contains("header") && !shader["header"].is_boolean()) fail("'header' must be true or false");
  // It stands alone, since g++ 12 destroys a nested aggregate twice if a later member's initializer throws.
  const ShaderFile file = {
      .path = path_from_manifest(manifest, input), .name = output_name(shader, input), .in_folder = true};
  std::vector<Permutation> permutations = {{.file = file,
                                            .label = checked_label(text_field(shader, "label")),
                                            .defines = text_list(shader, "defines"),
                                            .options = text_list(shader, "options"),
                                            .symbol = text_field(shader, "symbol"),
                                            .has_header = shader.value("header", false)}};

  if (shader.contains("permutations")) multiply(permutations, named_choices(shader["permutations"]));
  if (shader.contains("axes")) {
    if (!shader["axes"].is_object()) fail("'axes' must give macros their lists of values");
    for (const auto& axis : shader["axes"].items()) multiply(permutations, choices_on_axis(axis.key(), axis.value()));
  }
  for (Permutation& each : permutations) {
    if (each.label.empty()) continue;
    each.file.name += "." + each.label;
    if (!each.symbol.empty()) each.symbol += "_" + each.label;
  }
  return permutations;
}

Json shaders_in(const std::string& text) {
  std::vector<std::set<std::string>>
      keys;  // Of each object that is open. The parser would keep only a key's last value.
  const auto check = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > kMostManifestDepth) fail("it is nested more deeply than any manifest");
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    if (!parsed.is_string()) return true;
    const auto& word = parsed.get_ref<const std::string&>();
    if (word.find('\0') != std::string::npos) fail("{} has a null character", parsed.dump());
    if (event == Json::parse_event_t::key && !keys.back().insert(word).second) fail("an object has '{}' twice", word);
    return true;
  };
  try {
    Json manifest = Json::parse(text, check, true, /*ignore_comments=*/true);
    check_fields(manifest, {"shaders"});
    if (!manifest["shaders"].is_array() || manifest["shaders"].empty()) fail("'shaders' must list at least one");
    return std::move(manifest["shaders"]);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    fail("{}", message.substr(message.find("] ") + 2));  // The library's own name for the error comes first.
  }
}

}  // namespace

std::vector<Permutation> read_manifest(const std::string& path) {
  const std::string text = read_file(path, kMostManifestBytes);
  std::vector<Permutation> all;
  std::set<std::string> names;
  std::set<std::pair<std::string, std::string>> labels;
  size_t number = 0;
  try {
    for (const Json& shader : shaders_in(text)) {
      ++number;
      for (Permutation& each : permutations_of(shader, path)) {
        if (!labels.emplace(each.file.path, each.label).second)
          fail("{} is there twice with the label '{}'", each.file.path, each.label);
        if (!names.insert(each.file.name).second) fail("two outputs are called {}", each.file.name);
        all.push_back(std::move(each));
      }
      if (all.size() > kMostPermutations) fail("there are more permutations than the limit of {}", kMostPermutations);
    }
  } catch (const InputError& error) {
    fail("{}: {}{}", path, number == 0 ? "" : format("shader {}: ", number), error.what());
  }
  return all;
}

std::string path_from_manifest(const std::string& manifest, const std::string& path) {
  return path_text(system_path(manifest).parent_path() / system_path(path));
}

}  // namespace tepui::cli
