// How far Tepui's code is from the machine's limit: four of the kernels in tests/cases, beside the same work written by
// hand with AVX2 intrinsics, on one thread. The hand-written ones check no bounds, and their results must be Tepui's.
//
//   cmake --build build --target intrinsics_bench && build/bench/intrinsics_bench
#include <benchmark/benchmark.h>
#include <immintrin.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include "support/stopwatch.hpp"
#include "tepui/tepui.hpp"

#define AVX2 [[gnu::target("avx2,fma")]]

namespace {

using Floats = std::vector<float>;

/// The last buffer is the result.
struct Kernel {
  const char* name;
  std::array<uint32_t, 3> groups;
  std::vector<uint32_t> push_constants;
  std::vector<size_t> buffer_sizes;
  void (*by_hand)(std::vector<Floats>& buffers);
};

constexpr uint32_t kElements = 1 << 23, kWidth = 1280, kHeight = 1024, kLimit = 160, kBodies = 6144, kSide = 384;
constexpr float kPitch = 0x1p-9F, kSoftening = 0.01F;

AVX2 void saxpy(std::vector<Floats>& buffers) {
  const float* x = buffers[0].data();
  float* y = buffers[1].data();
  for (size_t i = 0; i < kElements; i += 8)
    _mm256_storeu_ps(y + i, _mm256_fmadd_ps(_mm256_set1_ps(2), _mm256_loadu_ps(x + i), _mm256_loadu_ps(y + i)));
}

/// Two vectors at a time, to hide latency.
AVX2 void mandelbrot(std::vector<Floats>& buffers) {
  const __m256 lanes = _mm256_setr_ps(0, 1, 2, 3, 4, 5, 6, 7);
  for (size_t pixel = 0; pixel < size_t{kWidth} * kHeight; pixel += 16) {
    const size_t row = pixel / kWidth;
    const __m256 cy = _mm256_set1_ps(static_cast<float>(row) * kPitch - 1);
    const __m256 left = (lanes + static_cast<float>(pixel % kWidth)) * kPitch - 2, cx[] = {left, left + 8 * kPitch};
    __m256 x[] = {cx[0], cx[1]}, y[] = {cy, cy};
    __m256i counts[2] = {};
    for (uint32_t n = 0; n < kLimit; ++n) {
      __m256 inside[2];
#pragma GCC unroll 2
      for (int k = 0; k < 2; ++k) {
        const __m256 xx = x[k] * x[k], yy = y[k] * y[k];
        inside[k] = _mm256_cmp_ps(xx + yy, _mm256_set1_ps(4), _CMP_LE_OQ);
        counts[k] = _mm256_sub_epi32(counts[k], _mm256_castps_si256(inside[k]));
        y[k] = (x[k] + x[k]) * y[k] + cy;
        x[k] = xx - yy + cx[k];
      }
      if (_mm256_movemask_ps(_mm256_or_ps(inside[0], inside[1])) == 0) break;
    }
    for (size_t k = 0; k < 2; ++k) _mm256_storeu_ps(&buffers[0][pixel + 8 * k], _mm256_castsi256_ps(counts[k]));
  }
}

/// With the approximate reciprocal root and one Newton step.
AVX2 void nbody(std::vector<Floats>& buffers) {
  const float* bodies = buffers[0].data();
  for (size_t first = 0; first < kBodies; first += 8) {
    __m256 position[3], sum[3] = {};
    for (size_t i = 0; i < 24; ++i) position[i % 3][i / 3] = bodies[4 * (first + i / 3) + i % 3];
    for (const float* other = bodies; other != bodies + size_t{4} * kBodies; other += 4) {
      const __m256 x = other[0] - position[0], y = other[1] - position[1], z = other[2] - position[2];
      const __m256 square =
          _mm256_fmadd_ps(x, x, _mm256_fmadd_ps(y, y, _mm256_fmadd_ps(z, z, _mm256_set1_ps(kSoftening))));
      const __m256 guess = _mm256_rsqrt_ps(square);
      const __m256 inverse = guess * _mm256_fmadd_ps(square * -0.5F, guess * guess, _mm256_set1_ps(1.5F));
      const __m256 weight = other[3] * inverse * (inverse * inverse);
      sum[0] = _mm256_fmadd_ps(x, weight, sum[0]);
      sum[1] = _mm256_fmadd_ps(y, weight, sum[1]);
      sum[2] = _mm256_fmadd_ps(z, weight, sum[2]);
    }
    for (size_t i = 0; i < 32; ++i) buffers[1][4 * first + i] = i % 4 == 3 ? 0 : sum[i % 4][i / 4] / kBodies;
  }
}

/// Blocks of 4 by 24 in registers, where the shader has 2 by 2 and tiles in shared memory.
AVX2 void matmul(std::vector<Floats>& buffers) {
  const float *a = buffers[0].data(), *b = buffers[1].data();
  for (size_t column = 0; column < kSide; column += 24) {
    for (size_t row = 0; row < kSide; row += 4) {
      __m256 sums[12] = {};
      for (size_t k = 0; k < kSide; ++k) {
#pragma GCC unroll 12
        for (size_t i = 0; i < 12; ++i)
          sums[i] = _mm256_fmadd_ps(_mm256_set1_ps(a[(row + i / 3) * kSide + k]),
                                    _mm256_loadu_ps(b + k * kSide + column + i % 3 * 8), sums[i]);
      }
#pragma GCC unroll 12
      for (size_t i = 0; i < 12; ++i)
        _mm256_storeu_ps(&buffers[2][(row + i / 3) * kSide + column + i % 3 * 8], sums[i]);
    }
  }
}

std::vector<Floats> inputs_of(const Kernel& kernel) {
  std::mt19937 random(1);
  std::vector<Floats> buffers;
  for (const size_t size : kernel.buffer_sizes)
    for (float& x : buffers.emplace_back(size)) x = std::generate_canonical<float, 24>(random);
  return buffers;
}

void measure(benchmark::State& state, Kernel kernel) {
  const auto shader =
      tepui::Shader::from_file(std::string(TEPUI_SOURCE_DIR "/tests/cases/kernels/") + kernel.name + ".comp");
  if (!shader) return state.SkipWithError(shader.error().message.c_str());
  const std::vector<Floats> inputs = inputs_of(kernel);
  double tepui_ms = INFINITY, by_hand_ms = INFINITY;
  while (state.KeepRunning()) {
    std::vector<Floats> ours = inputs, theirs = inputs;
    tepui::Dispatch dispatch = {.groups = kernel.groups, .threads = 1};
    dispatch.buffers.push_back({"push", std::as_writable_bytes(std::span(kernel.push_constants))});
    for (size_t i = 0; i < ours.size(); ++i)
      dispatch.buffers.push_back({std::to_string(i), std::as_writable_bytes(std::span(ours[i]))});
    const auto finished = shader->run(dispatch);
    if (!finished) return state.SkipWithError(finished.error().message.c_str());
    const tepui::Stopwatch stopwatch;
    kernel.by_hand(theirs);
    by_hand_ms = std::min(by_hand_ms, stopwatch.milliseconds());
    tepui_ms = std::min(tepui_ms, finished->run_ms);
    // Counts read as floats are denormal, so only a relative test tells them apart.
    const auto agree = [](float x, float y) {
      return std::abs(x - y) <= 1e-3F * std::abs(y) + (std::isnormal(y) ? 1e-4F : 0);
    };
    if (!std::ranges::equal(ours.back(), theirs.back(), agree)) return state.SkipWithError("the results differ");
  }
  state.counters = {{"tepui_ms", tepui_ms}, {"by_hand_ms", by_hand_ms}, {"ratio", tepui_ms / by_hand_ms}};
}

uint32_t bits(float x) { return std::bit_cast<uint32_t>(x); }

}  // namespace

int main(int argc, char** argv) {
  constexpr size_t kMatrix = size_t{kSide} * kSide, kVectors = size_t{4} * kBodies;
  const Kernel kernels[] = {{"saxpy", {kElements / 256, 1, 1}, {kElements, bits(2)}, {kElements, kElements}, saxpy},
                            {"mandelbrot",
                             {kWidth / 16, kHeight / 8, 1},
                             {bits(-2), bits(-1), bits(kPitch), kWidth, kLimit},
                             {size_t{kWidth} * kHeight},
                             mandelbrot},
                            {"nbody", {kBodies / 128, 1, 1}, {kBodies, bits(kSoftening)}, {kVectors, kVectors}, nbody},
                            {"matmul", {kSide / 32, kSide / 32, 1}, {kSide}, {kMatrix, kMatrix, kMatrix}, matmul}};
  benchmark::Initialize(&argc, argv);
  for (const Kernel& kernel : kernels)
    benchmark::RegisterBenchmark(kernel.name, measure, kernel)->Iterations(20)->Unit(benchmark::kMillisecond);
  benchmark::RunSpecifiedBenchmarks();
}
