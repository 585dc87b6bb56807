#include "runtime/emulator/metadata.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "support/error.hpp"

namespace tepui::emulator {
namespace {

constexpr unsigned kMaxDepth = 16;
constexpr size_t kMaxBytes = size_t{4} << 20;

/// Builds the tree from the events of nlohmann's parser. Its own tree would have no limit on nesting.
class TreeBuilder final : public nlohmann::json_sax<nlohmann::json> {
 public:
  Metadata take_root() { return std::move(open_.front().children.front()); }

  bool null() override { return add({}); }
  bool boolean(bool value) override { return number_unsigned(value ? 1 : 0); }
  bool number_integer(int64_t value) override { return number_unsigned(static_cast<uint64_t>(value)); }
  bool number_unsigned(uint64_t value) override { return add({.number = value, .present = true}); }
  bool string(std::string& value) override { return add({.text = std::move(value), .present = true}); }
  bool number_float(double /*value*/, const std::string& /*text*/) override { refuse("it has a float"); }
  bool binary(binary_t& /*value*/) override { refuse("it has binary data"); }

  bool start_object(size_t /*count*/) override { return open(); }
  bool start_array(size_t /*count*/) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool key(std::string& name) override {
    key_ = std::move(name);
    return true;
  }

  bool parse_error(size_t position, const std::string& /*token*/, const nlohmann::json::exception& /*error*/) override {
    refuse(format("it is truncated or not MessagePack at byte {}", position));
  }

 private:
  [[noreturn]] static void refuse(std::string_view reason) {
    fail("cannot read the code object's metadata: {}", reason);
  }

  bool add(Metadata value) {
    value.key = std::exchange(key_, {});
    open_.back().children.push_back(std::move(value));
    return true;
  }

  bool open() {
    if (open_.size() > kMaxDepth) refuse("it is nested too deeply");
    open_.push_back({.key = std::exchange(key_, {}), .present = true});
    return true;
  }

  bool close() {
    Metadata closed = std::move(open_.back());
    open_.pop_back();
    open_.back().children.push_back(std::move(closed));
    return true;
  }

  std::vector<Metadata> open_ = {Metadata{}};  ///< A holder for the root, and then the collections that have not ended.
  std::string key_;                            ///< Of the next value, in a map.
};

}  // namespace

const Metadata& Metadata::operator[](std::string_view name) const {
  static const Metadata missing;
  const auto found = std::ranges::find(children, name, &Metadata::key);
  return found == children.end() ? missing : *found;
}

uint32_t Metadata::word() const {
  if (number > UINT32_MAX) fail("the code object's {} is too large", key);
  return static_cast<uint32_t>(number);
}

Metadata parse_metadata(std::string_view bytes) {
  if (bytes.size() > kMaxBytes) fail("the code object's metadata is past the limit of {} MiB", kMaxBytes >> 20);
  TreeBuilder builder;
  nlohmann::json::sax_parse(bytes, &builder, nlohmann::json::input_format_t::msgpack, /*strict=*/false);
  return builder.take_root();
}

}  // namespace tepui::emulator
