// Each kernel in kernels/ is compiled by clang for gfx1030 and for the host, and must give the same bits on both.
#include <dlfcn.h>

#include <cstring>
#include <random>
#include <set>

#include "emulator/llvm.hpp"
#include "runtime/emulator/emulator.hpp"
#include "support/text.hpp"

namespace tepui::test {
namespace {

using Words = std::vector<uint32_t>;
constexpr size_t kInvocations = 256, kInputs = 8, kResults = 64;

struct Subject {
  std::string_view file;
  /// Instructions that must run, so that a change in the kernels cannot quietly leave a family out.
  std::string_view covers;
};

constexpr Subject kSubjects[] = {
    {"integers",
     "s_add_i32 s_bfe_i32 s_brev_b64 s_cmp_lt_u32 s_cmpk_gt_i32 s_cselect_b32 s_mul_hi_u32 v_add3_u32 v_add_co_ci_u32 "
     "v_add_nc_u16 v_cmp_lt_i64 v_dot4_u32_u8 v_lshlrev_b64 v_mad_u64_u32 v_perm_b32 v_pk_mad_u16"},
    {"floats",
     "v_add_f16 v_cmp_class_f64 v_cubeid_f32 v_cvt_f16_f32 v_div_fmas_f32 v_div_scale_f64 v_dot2c_f32_f16 v_fma_f64 "
     "v_fma_mix_f32 v_fmaak_f32 v_fmamk_f32 v_ldexp_f32 v_pk_fma_f16 v_sin_f32"},
    {"control",
     "ds_bpermute_b32 s_cbranch_execz s_setreg_b32 s_swappc_b64 v_cmpx_eq_u32 v_mbcnt_lo_u32_b32 v_permlanex16_b32 "
     "v_readfirstlane_b32 v_readlane_b32 v_writelane_b32"},
    {"memory",
     "ds_add_rtn_u64 ds_cmpst_rtn_b32 ds_read2_b32 ds_read_b128 ds_write2st64_b32 flat_load_dword "
     "global_atomic_cmpswap_x2 global_atomic_smax global_load_sbyte s_barrier s_load_dwordx16 v_movrels_b32"},
    {"descriptors",
     "buffer_atomic_cmpswap buffer_load_format_xyz buffer_store_dword image_atomic_add image_gather4_lz "
     "image_get_resinfo image_load image_sample_c_lz image_sample_d image_sample_lz_o image_store s_buffer_load_dword"},
};

struct Build {
  unsigned wave_size;
  std::string_view flags;
};

/// The first reaches scratch through a buffer descriptor, and the second by scratch instructions.
constexpr Build kBuilds[] = {{32, "-O2"},
                             {64, "-O2 -mwavefrontsize64 -Xclang -target-feature -Xclang +enable-flat-scratch"}};

void PrintTo(const Subject& subject, std::ostream* stream) { *stream << subject.file; }
void PrintTo(const Build& build, std::ostream* stream) { *stream << "wave" << build.wave_size; }

Words random_words(std::mt19937& random) {
  constexpr uint32_t kSpecial[] = {0,          1,          0xffffffff, 0x80000000, 0x7fffffff, 0x7f800000, 0xff800000,
                                   0x7fc00000, 0x3f800000, 0x00400000, 0x7f7fffff, 0x7ff00000, 0x00080000, 0x7c00fc00};
  Words words(kInvocations * kInputs);
  for (uint32_t& word : words) word = random() % 6 == 0 ? kSpecial[random() % std::size(kSpecial)] : random();
  return words;
}

runtime::Bytes bytes_from(const Words& words) {
  const auto bytes = std::as_bytes(std::span(words));
  return {bytes.begin(), bytes.end()};
}

std::vector<std::string> kernels_in(std::string_view source) {
  std::vector<std::string> names;
  for (const std::string_view line : split(source, "\n"))
    if (line.starts_with("KERNEL(")) names.emplace_back(split(line, "()")[1]);
  return names;
}

class ClangKernels : public WithLlvm, public testing::WithParamInterface<std::tuple<Subject, Build>> {
 protected:
  void compare(void* library, const std::string& name, std::mt19937& random) {
    const Words in = random_words(random);
    const uint32_t seed = random();
    Words expected(kInvocations * kResults), actual(expected.size());
    using Dispatch = void(void*, const uint32_t*, uint32_t*, uint32_t);
    reinterpret_cast<Dispatch*>(dlsym(library, "dispatch"))(dlsym(library, name.c_str()), in.data(), expected.data(),
                                                            seed);
    ASSERT_NE(expected, actual) << name << " writes nothing";

    runtime::Job job = {
        .groups = {2, 1, 1},
        .buffers = {{runtime::BindPoint{0, 0}, bytes_from(in)}, {runtime::BindPoint{0, 1}, bytes_from(actual)}},
        .push_constants = bytes_from({seed})};
    try {
      // LLVM's code for WGP mode shows that the strict rules refuse nothing that is sound.
      emulator::Kernel kernel = emulator::load_kernel(scratch.read("gpu.hsaco"), name);
      kernel.is_strict = true;
      const runtime::Outcome outcome = emulator::run(kernel, job);
      for (const auto& [instruction, count] : outcome.executed) executed.insert(instruction);
    } catch (const InputError& error) {
      FAIL() << name << ": " << error.what();
    }
    std::memcpy(actual.data(), job.buffers[1].bytes.data(), job.buffers[1].bytes.size());
    for (size_t result = 0; result < kResults; ++result) {
      for (size_t id = 0; id < kInvocations; ++id) {
        const size_t at = id * kResults + result;
        if (actual[at] == expected[at]) continue;
        ADD_FAILURE() << format("{}: result {} of invocation {} is {:#x}, not {:#x}; inputs {:#x} {:#x} {:#x}", name,
                                result, id, actual[at], expected[at], in[id * kInputs], in[id * kInputs + 1],
                                in[id * kInputs + 2]);
        break;
      }
    }
  }

  std::set<std::string, std::less<>> executed;
};

TEST_P(ClangKernels, AgreeWithTheHost) {
  const auto& [subject, build] = GetParam();
  const std::string source = format("{}/tests/emulator/kernels/{}.c", TEPUI_SOURCE_DIR, subject.file);
  const std::string clang = format("clang-19 -w -ffp-contract=off -fno-strict-aliasing -DWAVE={}", build.wave_size);
  ASSERT_TRUE(succeeds(
      format("{} -target amdgcn-amd-amdhsa -mcpu=gfx1030 -nogpulib -x cl -cl-std=CL2.0 -cl-no-stdinc "
             "-cl-fp32-correctly-rounded-divide-sqrt {} -c '{}' -o gpu.o && ld.lld-19 -shared gpu.o -o gpu.hsaco",
             clang, build.flags, source)));
  ASSERT_TRUE(
      succeeds(format("{} -fexcess-precision=16 -fPIC -shared -Wl,-Bsymbolic '{}' -lm -o host.so", clang, source)));
  void* library = dlopen(scratch.path("host.so").c_str(), RTLD_NOW);
  ASSERT_NE(library, nullptr) << dlerror();

  std::mt19937 random(build.wave_size);
  for (const std::string& name : kernels_in(read_file(source, 1 << 20))) compare(library, name, random);
  dlclose(library);
  for (const std::string_view instruction : split(subject.covers, " "))
    EXPECT_TRUE(executed.contains(instruction)) << instruction << " never ran";
}

INSTANTIATE_TEST_SUITE_P(All, ClangKernels, testing::Combine(testing::ValuesIn(kSubjects), testing::ValuesIn(kBuilds)));

}  // namespace
}  // namespace tepui::test
