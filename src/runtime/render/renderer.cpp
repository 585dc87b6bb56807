#include "runtime/render/renderer.hpp"

#include <atomic>
#include <bit>
#include <deque>
#include <functional>
#include <utility>

#include "runtime/host/pool.hpp"
#include "runtime/render/back_end.hpp"
#include "support/system/cores.hpp"

namespace tepui::runtime::render {
namespace {

/// What is pending is drawn when its front end could need this much.
constexpr size_t kPendingBytes = size_t{32} << 20;
/// What a batch costs beyond its primitives, with the state that it keeps alive.
constexpr size_t kBytesForCommand = 4096;
// Waking another thread pays only for this much work.
constexpr size_t kPrimitivesForThread = 512;
constexpr uint64_t kPixelsForThread = 8192;

/// The indices of a draw, or the numbers that stand in for them.
class IndexReader {
 public:
  explicit IndexReader(const Draw& draw) : draw_(draw) {}

  uint32_t vertex_index(uint32_t at) const {
    if (draw_.index_bytes == 0) return draw_.first + at;
    return stored(at) + static_cast<uint32_t>(draw_.vertex_offset);
  }
  /// The place of the next restart from `at` on, or the end of the draw.
  uint32_t end_of_run(uint32_t at) const {
    if (draw_.index_bytes == 0 || !draw_.state->restarts_primitives) return draw_.count;
    const uint32_t restart = UINT32_MAX >> (32 - 8 * draw_.index_bytes);
    while (at < draw_.count && stored(at) != restart) ++at;
    return at;
  }

 private:
  template <class Index>
  uint32_t stored_as(uint32_t at) const {
    const uint64_t offset = (uint64_t{draw_.first} + at) * sizeof(Index);
    Index index = 0;
    if (offset + sizeof(Index) <= draw_.indices.size())
      std::memcpy(&index, draw_.indices.data() + offset, sizeof(Index));
    return index;
  }
  uint32_t stored(uint32_t at) const {
    if (draw_.index_bytes == sizeof(uint16_t)) return stored_as<uint16_t>(at);
    return draw_.index_bytes == sizeof(uint32_t) ? stored_as<uint32_t>(at) : stored_as<uint8_t>(at);
  }

  const Draw& draw_;
};

uint64_t pixels_in(const graphics::Rectangle& area) {
  return static_cast<uint64_t>(area.right - area.left) * (area.bottom - area.top);
}

}  // namespace

Counters& Counters::operator+=(const Counters& other) {
  for (const auto counter :
       {&Counters::samples_passed, &Counters::vertices_assembled, &Counters::primitives_assembled,
        &Counters::vertex_invocations, &Counters::geometry_invocations, &Counters::geometry_primitives,
        &Counters::primitives_set_up, &Counters::fragment_invocations})
    this->*counter += other.*counter;
  for (uint32_t stream = 0; stream < graphics::kMaxStreams; ++stream) {
    primitives_written[stream] += other.primitives_written[stream];
    primitives_generated[stream] += other.primitives_generated[stream];
  }
  return *this;
}

class Renderer::Pending {
 public:
  explicit Pending(unsigned threads) : threads_(threads != 0 ? threads : available_cores()), workers_(1) {}

  void set_target(const Target& target) {
    flush();
    target_ = target;
  }
  void add_clear(Clear clear);
  void add_draw(const Draw& draw);
  void flush();

  const Counters& counters() const { return counters_; }

 private:
  /// What one thread works with.
  struct Worker {
    FrontEnd front_end;
    BackEnd back_end;
    Counters counters;
  };
  /// A batch that the front end has not seen, and its primitives in `assembled_`.
  struct Waiting {
    size_t command, first, count;
  };

  void add_view(const Draw& draw, uint32_t view);
  /// Makes a batch of the primitives from `first` on.
  void close_batch(const Draw& draw, uint32_t view, size_t first, const BatchSize& size);
  /// Returns how many pixels their bounds have.
  uint64_t fill_bins();
  /// Calls `work` with each number below `count`, on up to `threads` threads.
  void share(size_t count, uint64_t threads, const std::function<void(Worker&, size_t)>& work);
  void forget();

  const unsigned threads_;
  Target target_;
  std::vector<Command> commands_;
  std::vector<Assembled> assembled_;
  std::vector<Waiting> waiting_;
  size_t bytes_ = 0;
  Bins bins_;
  std::deque<Worker> workers_;
  Counters counters_;
};

void Renderer::Pending::add_clear(Clear clear) {
  clear.area = intersection(clear.area, target_.area);
  if (clear.area.is_empty() || target_.attachments[clear.attachment].texels == nullptr) return;
  commands_.emplace_back(clear);
  bytes_ += kBytesForCommand;
  if (bytes_ >= kPendingBytes) flush();
}

void Renderer::Pending::add_draw(const Draw& draw) {
  if (target_.view_mask == 0) return add_view(draw, 0);
  for (uint32_t views = target_.view_mask; views != 0; views &= views - 1) add_view(draw, std::countr_zero(views));
}

void Renderer::Pending::add_view(const Draw& draw, uint32_t view) {
  const DrawState& state = *draw.state;
  const uint32_t corners = corner_count(state.topology);
  if (draw.count < corners) return;
  const BatchSize size = batch_size(state);
  const IndexReader indices(draw);
  size_t first = assembled_.size();
  for (uint32_t instance = 0; instance < draw.instances; ++instance) {
    uint32_t id = 0;
    for (uint64_t start = 0; start < draw.count;) {
      const auto run = static_cast<uint32_t>(start);
      const uint32_t end = indices.end_of_run(run);
      const uint32_t count = primitive_count(state.topology, end - run);
      counters_.vertices_assembled += end - run;
      counters_.primitives_assembled += count;
      for (uint32_t primitive = 0; primitive < count; ++primitive) {
        Corners places = corners_of(state.topology, primitive, count, state.raster.last_vertex_provokes);
        for (uint32_t& place : std::span(places).first(corners)) place = indices.vertex_index(run + place);
        assembled_.push_back({.indices = places,
                              .instance = draw.first_instance + instance,
                              .id = id++,
                              .continues_strip = primitive != 0 && is_line_strip(state.topology)});
        if (assembled_.size() - first < size.primitives) continue;
        close_batch(draw, view, first, size);
        first = assembled_.size();
      }
      start = uint64_t{end} + 1;
    }
  }
  if (assembled_.size() != first) close_batch(draw, view, first, size);
}

void Renderer::Pending::close_batch(const Draw& draw, uint32_t view, size_t first, const BatchSize& size) {
  const size_t count = assembled_.size() - first;
  const uint32_t base_vertex = draw.index_bytes != 0 ? static_cast<uint32_t>(draw.vertex_offset) : draw.first;
  Command& command = commands_.emplace_back(Batch{.state = draw.state,
                                                  .base_vertex = base_vertex,
                                                  .base_instance = draw.first_instance,
                                                  .draw_index = draw.draw_index,
                                                  .view = view});
  // What is captured must be written in order, and a stipple runs on from one batch to the next.
  if (draw.feedback != nullptr || draw.state->raster.stipple) {
    Worker& worker = workers_.front();
    worker.front_end.process(std::get<Batch>(command), std::span(assembled_).subspan(first), target_, draw.feedback,
                             worker.counters);
    assembled_.resize(first);
  } else {
    waiting_.push_back({.command = commands_.size() - 1, .first = first, .count = count});
  }
  bytes_ += kBytesForCommand + count * size.bytes_for_each;
  if (bytes_ >= kPendingBytes) flush();
}

void Renderer::Pending::share(size_t count, uint64_t threads, const std::function<void(Worker&, size_t)>& work) {
  const auto used = static_cast<unsigned>(std::min<uint64_t>({threads, count, threads_}));
  if (used <= 1) {
    for (size_t piece = 0; piece < count; ++piece) work(workers_.front(), piece);
    return;
  }
  if (workers_.size() < used) workers_.resize(used);
  std::atomic<size_t> next_worker = 0, next_piece = 0;
  std::atomic<bool> ran_out_of_memory = false;
  host::work_together(used - 1, [&] {
    Worker& worker = workers_[next_worker++];
    try {
      for (size_t piece = next_piece++; piece < count; piece = next_piece++) work(worker, piece);
    } catch (const std::bad_alloc&) {
      ran_out_of_memory = true;
    }
  });
  if (ran_out_of_memory) throw std::bad_alloc();
}

uint64_t Renderer::Pending::fill_bins() {
  bins_.reset(target_.area);
  uint64_t pixels = 0;
  const auto add = [&](Binned entry, uint32_t layer, const graphics::Rectangle& bounds) {
    bins_.add(entry, layer, bounds);
    pixels += pixels_in(bounds);
  };
  for (uint32_t command = 0; command < commands_.size(); ++command) {
    if (const Batch* batch = std::get_if<Batch>(&commands_[command])) {
      for (uint32_t at = 0; at < batch->shapes.size(); ++at)
        add({.command = command, .primitive = at}, batch->shapes[at].layer, batch->shapes[at].bounds);
      continue;
    }
    const Clear& clear = std::get<Clear>(commands_[command]);
    for (uint32_t views = target_.view_mask; views != 0; views &= views - 1)
      add({.command = command}, std::countr_zero(views), clear.area);
    if (target_.view_mask != 0) continue;
    for (uint32_t layer = clear.first_layer; layer < target_.layers && layer - clear.first_layer < clear.layers;
         ++layer)
      add({.command = command}, layer, clear.area);
  }
  return pixels;
}

void Renderer::Pending::forget() {
  commands_.clear();
  assembled_.clear();
  waiting_.clear();
  bytes_ = 0;
  for (Worker& worker : workers_) {
    worker.front_end.reset();
    counters_ += std::exchange(worker.counters, {});
  }
}

void Renderer::Pending::flush() {
  if (commands_.empty()) return;
  try {
    share(waiting_.size(), 1 + assembled_.size() / kPrimitivesForThread, [&](Worker& worker, size_t piece) {
      const Waiting& waiting = waiting_[piece];
      worker.front_end.process(std::get<Batch>(commands_[waiting.command]),
                               std::span(assembled_).subspan(waiting.first, waiting.count), target_, nullptr,
                               worker.counters);
    });
    const uint64_t pixels = fill_bins();
    const std::span<const TilePlace> tiles = bins_.close();
    share(tiles.size(), 1 + pixels / kPixelsForThread, [&](Worker& worker, size_t piece) {
      worker.back_end.draw_tile(target_, commands_, bins_, tiles[piece], worker.counters);
    });
  } catch (const std::bad_alloc&) {
    forget();
    throw;
  }
  forget();
}

Renderer::Renderer(unsigned threads) : pending_(std::make_unique<Pending>(threads)) {}
Renderer::~Renderer() = default;

void Renderer::set_target(const Target& target) { pending_->set_target(target); }
void Renderer::clear(const Clear& clear) { pending_->add_clear(clear); }
void Renderer::draw(const Draw& draw) { pending_->add_draw(draw); }
void Renderer::flush() { pending_->flush(); }
const Counters& Renderer::counters() const { return pending_->counters(); }

}  // namespace tepui::runtime::render
