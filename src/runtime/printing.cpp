#include "runtime/printing.hpp"

#include <fmt/printf.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "support/format.hpp"

namespace tepui::runtime {
namespace {

using graphics::Message;

/// Such as `%8.3v4lf`. The argument's own type says how many components it has, and how wide they are.
struct Specifier {
  size_t length = 0;  ///< 0 if the text does not start with one.
  std::string_view options;
  char conversion = 0;
};

Specifier parse_specifier(std::string_view text, bool is_wide) {
  constexpr size_t kMostDigits = 3;
  constexpr std::string_view kFlags = "-+ #0";
  size_t at = 1;
  auto skip = [&](std::string_view any_of, size_t at_most) {
    const size_t start = at;
    at = std::min({text.find_first_not_of(any_of, at), text.size(), at + at_most});
    return at > start;
  };
  skip(kFlags, kFlags.size());
  skip("0123456789", kMostDigits);
  if (skip(".", 1)) skip("0123456789", kMostDigits);
  const std::string_view options = text.substr(1, at - 1);
  if (skip("v", 1)) skip("234", 1);
  skip("l", 1);
  if (!skip("diouxXaAeEfFgG", 1)) return {};
  const char conversion = text[at - 1];
  if (conversion == 'u' && is_wide && text[at - 2] != 'l') skip("l", 1);  // Vulkan's layers take `%ul` for `%lu`.
  return {at, options, conversion};
}

std::string format_component(const Specifier& specifier, bool is_wide, uint64_t bits) {
  const std::string pattern = format("%{}{}", specifier.options, specifier.conversion);
  const auto word = static_cast<uint32_t>(bits);
  if (specifier.conversion == 'd' || specifier.conversion == 'i')
    return fmt::sprintf(pattern, is_wide ? static_cast<long long>(bits) : static_cast<int32_t>(word));
  if (std::string_view("ouxX").find(specifier.conversion) != std::string_view::npos)
    return fmt::sprintf(pattern, static_cast<unsigned long long>(bits));
  return fmt::sprintf(pattern, is_wide ? std::bit_cast<double>(bits) : std::bit_cast<float>(word));
}

/// What is not a specifier with an argument stays as it is.
std::string format_message(const Message& message, const uint32_t* words) {
  std::string line;
  auto argument = message.arguments.begin();
  for (std::string_view text = message.text; !text.empty();) {
    const Specifier specifier =
        text[0] == '%' && argument != message.arguments.end() ? parse_specifier(text, argument->is_wide) : Specifier();
    if (specifier.length == 0) {
      line += text[0];
      text.remove_prefix(text.starts_with("%%") ? 2 : 1);
      continue;
    }
    for (uint32_t i = 0; i < argument->components; ++i, words += argument->is_wide ? 2 : 1) {
      const uint64_t bits = argument->is_wide ? words[0] | uint64_t{words[1]} << 32 : words[0];
      line += (i > 0 ? ", " : "") + format_component(specifier, argument->is_wide, bits);
    }
    ++argument;
    text.remove_prefix(specifier.length);
  }
  return line.ends_with('\n') ? line : line + '\n';
}

}  // namespace

std::string format_records(const graphics::Printing& printing, std::span<const std::byte> buffer) {
  uint32_t count = 0;
  std::memcpy(&count, buffer.data(), sizeof count);
  const size_t kept = std::min<size_t>(count, (buffer.size() / 4 - 1) / printing.record_words);
  std::vector<uint32_t> words(kept * printing.record_words);
  std::ranges::copy(buffer.subspan(4, 4 * words.size()), std::as_writable_bytes(std::span(words)).begin());

  std::vector<const uint32_t*> records;
  for (size_t i = 0; i < kept; ++i) records.push_back(&words[i * printing.record_words]);
  std::ranges::stable_sort(records, {}, [](const uint32_t* record) {
    return std::array{record[3], record[2], record[1]};
  });

  std::string text;
  for (const uint32_t* record : records)
    if (record[0] < printing.messages.size())
      text += format_message(printing.messages[record[0]], record + Message::kHeaderWords);
  if (kept < count) text += format("({} more messages did not fit)\n", count - kept);
  return text;
}

}  // namespace tepui::runtime
