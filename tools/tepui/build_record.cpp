#include "build_record.hpp"

#include <nlohmann/json.hpp>

#include "support/error.hpp"
#include "support/system/files.hpp"
#include "support/system/program.hpp"

namespace tepui::cli {
namespace {

constexpr size_t kMostRecordBytes = size_t{1} << 30;
constexpr std::string_view kRecordHeading = "A record of tepui compile --incremental.\n";

/// Empty for what is not a regular file.
std::string stamp_of(const std::string& path) {
  const std::optional<FileStamp> stamp = stamp_of_file(path);
  return !stamp || path == "-" ? "" : format("{}@{}", stamp->size, stamp->written.time_since_epoch().count());
}

}  // namespace

BuildRecord::BuildRecord(std::string path)
    : path_(std::move(path)), program_(format("{} {}", TEPUI_VERSION, stamp_of(path_of_program()))) {
  if (!id_of_file(path_)) return;
  const std::string text = read_file(path_, kMostRecordBytes);
  if (!text.empty() && !text.starts_with(kRecordHeading))
    fail("{} is not a record of --incremental, and would be replaced", path_);
  try {
    const nlohmann::json record = nlohmann::json::parse(text.substr(std::min(kRecordHeading.size(), text.size())));
    if (record.at("program").get<std::string>() != program_) return;
    for (const auto& item : record.at("outputs").items()) {
      Entry& entry = last_[item.key()];
      item.value().at("recipe").get_to(entry.recipe);
      item.value().at("included_files").get_to(entry.included_files);
      item.value().at("statistics").get_to(entry.statistics);
      item.value().at("stamps").get_to(entry.stamps);
    }
  } catch (const nlohmann::json::exception&) {
    last_.clear();  // It is damaged, so all is compiled again.
  }
}

const BuildRecord::Entry* BuildRecord::find_current(const std::string& output, const std::string& recipe) const {
  const auto found = last_.find(output);
  if (found == last_.end() || found->second.recipe != recipe) return nullptr;
  for (const auto& [path, stamp] : found->second.stamps)
    if (stamp.empty() || stamp_of(path) != stamp) return nullptr;
  return &found->second;
}

void BuildRecord::keep(const std::string& output, const Entry& entry) { next_[output] = entry; }

void BuildRecord::add(const std::string& input, std::span<const std::string> written, Entry entry) {
  const auto add_source = [&](const std::string& path) {
    // A file that was saved during this run may have been read before that.
    const std::optional<FileStamp> stamp = stamp_of_file(path);
    entry.stamps[path] = stamp && stamp->written < start_ ? stamp_of(path) : "";
  };
  for (const std::string& path : written) entry.stamps[path] = stamp_of(path);
  add_source(input);
  for (const std::string& path : entry.included_files) add_source(path);
  next_[written.front()] = std::move(entry);
}

void BuildRecord::write() const {
  nlohmann::json record = {{"program", program_}, {"outputs", nlohmann::json::object()}};
  for (const auto& [output, entry] : next_) {
    record["outputs"][output] = {{"recipe", entry.recipe},
                                 {"included_files", entry.included_files},
                                 {"statistics", entry.statistics},
                                 {"stamps", entry.stamps}};
  }
  // A name that is not UTF-8 will not be found again, so its shader is always compiled.
  write_file(path_,
             format("{}{}\n", kRecordHeading, record.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)));
}

}  // namespace tepui::cli
