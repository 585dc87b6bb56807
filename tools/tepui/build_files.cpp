#include "build_files.hpp"

#include <cstdint>
#include <cstring>

#include "cpu/c_header.hpp"
#include "support/error.hpp"
#include "support/system/paths.hpp"

namespace tepui::cli {
namespace {

template <class Element>
std::string initializers(std::string_view contents, size_t on_each_line) {
  std::string text;
  for (size_t index = 0; index < contents.size() / sizeof(Element); ++index) {
    Element element = 0;
    std::memcpy(&element, &contents[index * sizeof(Element)], sizeof(Element));
    text += format("{}0x{:0{}x},", index % on_each_line == 0 ? "\n    " : " ", element, 2 * sizeof(Element));
  }
  return text;
}

}  // namespace

std::string escaped_path(const std::string& given) {
  const std::string path = with_slashes(given);
  constexpr std::string_view kUnquotable = "\n\r\t;|=\\";
  if (path.find_first_of(kUnquotable) != std::string::npos)
    fail("a depfile cannot name {}: it has one of ; | = \\, a tab or a line break", path);
  std::string text;
  for (const char letter : path) {
    if (letter == ' ' || letter == '#' || letter == ':') text += '\\';
    if (letter == '$') text += '$';
    text += letter;
  }
  return text;
}

std::string one_line_rule(const std::string& target, const std::string& input, std::span<const std::string> included) {
  std::string rule = format("{}: {}", target, input == "-" ? "" : escaped_path(input));
  for (const std::string& path : included) rule += " " + escaped_path(path);
  return rule + '\n';
}

std::string dependency_rule(const std::string& output, const std::string& input,
                            std::span<const std::string> included) {
  std::string rule = format("{}: {}", escaped_path(output), input == "-" ? "" : escaped_path(input));
  for (const std::string& path : included) rule += format(" \\\n  {}", escaped_path(path));
  rule += '\n';
  for (const std::string& path : included) rule += format("{}:\n", escaped_path(path));
  return rule;
}

std::string c_array(std::string_view name, std::string_view contents, ArrayOf elements) {
  const bool words = elements == ArrayOf::Words;
  return format(
      "/* Made by tepui compile. */\n#pragma once\n\n#include <stdint.h>\n\nstatic const {} {}[] = {{{}{}\n}};\n",
      words ? "uint32_t" : "uint8_t", cpu::symbol_from(name),
      words ? initializers<uint32_t>(contents, 8) : initializers<uint8_t>(contents, 16),
      elements == ArrayOf::Text ? "\n    0x00," : "");
}

std::string dxc_array(std::string_view name, std::string_view contents) {
  return format("/* Made by tepui dxc. */\nconst unsigned char {}[] = {{{}\n}};\n", name,
                initializers<uint8_t>(contents, 16));
}

std::string listed_words(std::string_view contents) {
  constexpr size_t kOnEachLine = 4;
  std::string text;
  for (size_t index = 0; index < contents.size() / sizeof(uint32_t); ++index) {
    uint32_t word = 0;
    std::memcpy(&word, &contents[index * sizeof word], sizeof word);
    if (index != 0) text += index % kOnEachLine == 0 ? ",\n" : ",";
    text += format("0x{:08x}", word);
  }
  return text;
}

}  // namespace tepui::cli
