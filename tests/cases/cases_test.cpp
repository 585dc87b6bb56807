// Runs the execution cases, whose format README.md gives.
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <filesystem>
#include <iostream>
#include <nlohmann/json.hpp>
#include <random>

#include "common/configurations.hpp"
#include "common/virgl.hpp"
#include "data/scalars.hpp"
#include "driver/harness/jobs.hpp"
#include "input/input.hpp"
#include "support/system/files.hpp"

namespace tepui {
namespace {

using data::Number;
using data::ScalarKind;
using data::ScalarType;
using nlohmann::json;
using runtime::Bytes;

const std::filesystem::path kFolder = TEPUI_SOURCE_DIR "/tests/cases";

/// Seeds the Mersenne twister as Python does: by its authors' init_by_array, with a key of one word.
struct PythonSeed {
  using result_type = uint32_t;
  uint32_t key;

  void generate(uint32_t* state, const uint32_t* end) const {
    const auto size = static_cast<uint32_t>(end - state);
    const auto mixed = [&](uint32_t at, uint32_t factor) { return (state[at - 1] ^ state[at - 1] >> 30) * factor; };
    state[0] = 19650218;
    for (uint32_t at = 1; at < size; ++at) state[at] = mixed(at, 1812433253) + at;
    for (uint32_t step = 0, at = 1; step < 2 * size - 1; ++step) {
      state[at] = step < size ? (state[at] ^ mixed(at, 1664525)) + key : (state[at] ^ mixed(at, 1566083941)) - at;
      if (++at < size) continue;
      state[0] = state[size - 1];
      at = 1;
    }
    state[0] = 1U << 31;
  }
};

ScalarType type_of(const json& data) {
  const std::string name = data.at("type");
  const ScalarKind integer = name[0] == 'i' ? ScalarKind::Sint : ScalarKind::Uint;
  return {name[0] == 'f' ? ScalarKind::Float : integer, static_cast<uint32_t>(std::stoi(name.substr(1)) / 8)};
}

void append_integer(Bytes& bytes, ScalarType type, uint64_t value) {
  bytes.resize(bytes.size() + type.bytes);
  std::memcpy(&bytes[bytes.size() - type.bytes], &value, type.bytes);
}

void append_float(Bytes& bytes, ScalarType type, double value) {
  bytes.resize(bytes.size() + type.bytes);
  data::store_number(type, value, &bytes[bytes.size() - type.bytes]);
}

void append_random(Bytes& bytes, ScalarType type, const json& request) {
  PythonSeed seed = {request.at("seed")};
  std::mt19937 random(seed);
  const uint64_t all = UINT64_MAX >> (64 - 8 * type.bytes);
  const uint64_t lowest = type.kind == ScalarKind::Sint ? ~(all / 2) : 0;
  const uint64_t low = request.value("min", lowest);
  const uint64_t span = request.value("max", lowest + all) - low + 1;
  const double least = request.value("min", 0.0);
  const double most = request.value("max", 1.0);
  for (size_t count = request.at("count"); count > 0; --count) {
    const uint64_t first = random();
    const uint64_t second = random();
    const uint64_t bits = first | second << 32;
    if (type.kind == ScalarKind::Float)
      append_float(bytes, type,
                   least + (most - least) * (static_cast<double>(first >> 5 << 26 | second >> 6) * 0x1p-53));
    else
      append_integer(bytes, type, low + (span == 0 ? bits : bits % span));
  }
}

void append(Bytes& bytes, const json& data) {
  if (data.is_array()) {
    for (const json& part : data) append(bytes, part);
    return;
  }
  const ScalarType type = type_of(data);
  if (data.contains("zeros")) return bytes.resize(bytes.size() + data["zeros"].get<size_t>() * type.bytes);
  if (data.contains("random")) return append_random(bytes, type, data["random"]);
  for (const json& value : data.at("values")) {
    if (type.kind == ScalarKind::Float)
      append_float(bytes, type, value.is_string() ? std::stod(value.get<std::string>()) : value.get<double>());
    else
      append_integer(bytes, type,
                     value.is_string() ? std::stoull(value.get<std::string>(), nullptr, 0) : value.get<uint64_t>());
  }
}

runtime::BindPoint slot_named(const std::string& name) {
  const size_t colon = name.find(':');
  return {colon == std::string::npos ? 0 : static_cast<uint32_t>(std::stoi(name)),
          static_cast<uint32_t>(std::stoi(name.substr(colon + 1)))};
}

runtime::Job job_of(const json& description) {
  runtime::Job job = {.timeout_seconds = 120};
  std::ranges::copy(description.value("groups", std::vector<uint32_t>()), job.groups.begin());
  if (description.contains("push")) append(job.push_constants, description["push"]);
  for (const auto& binding : description.at("bind").items())
    append(job.buffers.emplace_back(runtime::Buffer{slot_named(binding.key())}).bytes, binding.value());
  return job;
}

const Bytes& buffer_named(const runtime::Job& job, const std::string& name) {
  const auto found = std::ranges::find(job.buffers, slot_named(name), &runtime::Buffer::bind_point);
  return job.buffers.at(static_cast<size_t>(found - job.buffers.begin())).bytes;
}

testing::AssertionResult agree(const Bytes& actual, const Bytes& expected, const json& expectation) {
  if (actual.size() < expected.size()) return testing::AssertionFailure() << "the buffer is too short";
  if (std::memcmp(expected.data(), actual.data(), expected.size()) == 0) return testing::AssertionSuccess();
  const ScalarType type = type_of(expectation);
  const double absolute = expectation.value("abs", 0.0);
  const double relative = expectation.value("rel", 0.0);
  for (size_t offset = 0; offset + type.bytes <= expected.size(); offset += type.bytes) {
    const Number got = data::load_number(type, &actual[offset]);
    const Number wanted = data::load_number(type, &expected[offset]);
    if (got == wanted || (std::isnan(got) && std::isnan(wanted))) continue;
    if (!std::isfinite(wanted) || !(std::abs(got - wanted) <= absolute + relative * std::abs(wanted)))
      return testing::AssertionFailure() << "element " << offset / type.bytes << " is " << got << ", not " << wanted;
  }
  return testing::AssertionSuccess();
}

void note_left_out(std::string_view target, std::string_view reason) {
  std::cout << "[ LEFT OUT ] " << target << ": " << reason << "\n";
}

void check(const json& description, const std::filesystem::path& folder) {
  const std::vector<uint32_t> spirv = input::load_file(folder / description.at("shader").get<std::string>(), {}).words;
  const runtime::Job job = job_of(description);
  std::map<uint32_t, std::string> specializations;
  const json constants = description.value("spec", json::object());
  for (const auto& constant : constants.items()) specializations[std::stoi(constant.key())] = constant.value().dump();

  const json& expectations = description.at("expect");
  ASSERT_FALSE(expectations.empty());
  std::map<std::string, Bytes> expected;
  std::optional<runtime::Job> reference;
  for (const auto& expectation : expectations.items()) {
    if (expectation.value().contains("values")) {
      append(expected[expectation.key()], expectation.value());
      continue;
    }
    ASSERT_TRUE(specializations.empty()) << "a specialized case must list its values";
    if (!reference) reference = test::run_reference(spirv, job);
    expected[expectation.key()] = buffer_named(*reference, expectation.key());
  }

  const auto expect_right = [&](std::string_view configuration, const runtime::Job& result) {
    for (const auto& [name, bytes] : expected)
      EXPECT_TRUE(agree(buffer_named(result, name), bytes, expectations[name]))
          << configuration << ", in binding " << name;
  };
  const bool is_kernel = folder.filename() == "kernels";
  if (is_kernel) {
    note_left_out("TGSI", "llvmpipe ends a shader's loops after 65535 iterations");
    note_left_out("gfx1030", "whole workloads take the emulator too long");
  } else if (!test::fits_tgsi(reader::read(spirv))) {
    note_left_out("TGSI", "the shader needs more than 32-bit types without subgroups");
  } else {
    const std::string gallium_driver = description.value("tgsi_driver", "llvmpipe");
    expect_right("TGSI on " + gallium_driver,
                 test::run_on_virgl(gallium_driver, reader::read(spirv), {{.specializations = specializations}}, job));
  }
  if (test::has_driver())
    expect_right("the driver", test::run_on_driver(spirv, job, specializations));
  else
    note_left_out("the driver", "this build has none");
  for (const test::Configuration& configuration : test::kConfigurations) {
    SCOPED_TRACE(configuration.name);
    if (configuration.device != "gfx1030" || !is_kernel)
      expect_right(configuration.device, test::run_with(configuration, spirv, job, specializations));
  }
}

std::vector<std::string> case_files() {
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(kFolder))
    if (entry.path().extension() == ".json")
      files.push_back(entry.path().lexically_relative(kFolder).replace_extension());
  std::ranges::sort(files);
  return files;
}

class Case : public testing::TestWithParam<std::string> {};

TEST_P(Case, GivesTheExpectedValues) {
  const std::filesystem::path path = kFolder / (GetParam() + ".json");
  const json file = json::parse(read_file(path, size_t{1} << 26));
  for (const json& description : file.is_array() ? file : json::array({file})) check(description, path.parent_path());
}

INSTANTIATE_TEST_SUITE_P(Cases, Case, testing::ValuesIn(case_files()), [](const auto& each) {
  std::string name = each.param;
  std::ranges::replace_if(
      name, [](char letter) { return std::isalnum(letter) == 0; }, '_');
  return name;
});

}  // namespace
}  // namespace tepui
