// What `tepui compile --incremental` remembers from one run to the next, so that it compiles only what has changed.
#pragma once

#include <chrono>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace tepui::cli {

class BuildRecord {
 public:
  /// A compile that succeeded.
  struct Entry {
    std::string recipe;  ///< All that decides the result, besides the contents of files.
    std::vector<std::string> included_files;
    std::string statistics;
    std::map<std::string, std::string> stamps;  ///< The size and time of each file that it read or wrote.
  };

  /// Reads the record of the last run, if there is one. Any other file at `path` is an error.
  explicit BuildRecord(std::string path);

  /// The last run's compile of `output`, if it had this recipe and none of its files has changed.
  const Entry* find_current(const std::string& output, const std::string& recipe) const;

  /// Keeps such an entry for the next run.
  void keep(const std::string& output, const Entry& entry);
  /// Adds this run's compile of `input` to `written`, the first of which is its output.
  void add(const std::string& input, std::span<const std::string> written, Entry entry);
  void write() const;

 private:
  std::string path_;
  std::string program_;  ///< Another build of Tepui may give other results.
  std::chrono::system_clock::time_point start_ = std::chrono::system_clock::now();
  std::map<std::string, Entry> last_, next_;  ///< By output.
};

}  // namespace tepui::cli
