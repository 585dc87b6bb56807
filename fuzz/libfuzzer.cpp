// libFuzzer's entry points, for the target that TEPUI_FUZZ_TARGET names and any TEPUI_FUZZ_MUTATOR.
//
// A broken assertion aborts. If TEPUI_FUZZ_ASSERTIONS names a folder, the smallest input for each message is saved
// there instead and the run goes on, so that one frequent fault does not hide the others.
#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>

#include "support/error.hpp"
#include "support/system/files.hpp"
#include "targets.hpp"

namespace {

void save_if_smallest(const std::filesystem::path& folder, std::string name, std::string_view input) {
  constexpr size_t kLongestName = 200;
  std::erase_if(name, [](unsigned char letter) { return std::isalpha(letter) == 0 && letter != ' '; });
  std::ranges::replace(name, ' ', '_');
  const std::filesystem::path path = folder / name.substr(0, kLongestName);
  if (!exists(path) || file_size(path) > input.size()) tepui::write_file(path, input);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  try {
    tepui::fuzz::TEPUI_FUZZ_TARGET(input);
  } catch (const tepui::InputError&) {
    return 0;
  } catch (const std::exception& error) {
    const char* folder = std::getenv("TEPUI_FUZZ_ASSERTIONS");
    if (folder == nullptr) throw;
    save_if_smallest(folder, error.what(), input);
    return -1;  // Not for the corpus.
  }
  return 0;
}

#ifdef TEPUI_FUZZ_MUTATOR
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  constexpr unsigned kOneInForBytes = 8;
  if (seed % kOneInForBytes == 0) return LLVMFuzzerMutate(data, size, max_size);
  const std::string mutant = tepui::fuzz::TEPUI_FUZZ_MUTATOR({reinterpret_cast<const char*>(data), size}, seed);
  return mutant.copy(reinterpret_cast<char*>(data), max_size);
}
#endif
