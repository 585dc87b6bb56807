// Builds a job from inputs as people have them, and gives its results back the same way. Resources are named as
// places.hpp says, and a fragment shader's inputs and outputs as varyings.hpp does. A name that denotes an address in a
// block stands for the buffer at that address.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "analyses/reflection.hpp"
#include "data/expectations.hpp"
#include "data/images.hpp"
#include "data/places.hpp"
#include "data/varyings.hpp"
#include "runtime/job.hpp"

namespace tepui::data {

class Workspace {
 public:
  /// `job` has no resources yet.
  Workspace(const analyses::Reflection& reflection, runtime::Job job);

  /// Before the image is bound.
  void configure_image(const std::string& name, std::string_view settings);
  void configure_sampler(const std::string& name, std::string_view settings);

  /// By its extension, a .npy array, a .png picture or raw bytes.
  void bind_file(const std::string& name, const std::string& path);
  void bind_bytes(const std::string& name, std::string_view bytes);
  /// `size` counts the elements of a runtime array, or bytes if it ends in `B`, or is an image's `WxH`. Empty is the
  /// declared size.
  void bind_zeros(const std::string& name, std::string_view size);
  /// A number for each scalar, between commas. The rest of a block that nothing else fills is zero.
  void set(const std::string& name, std::string_view values);

  /// For a Shadertoy file: gives a channel what a Buffer tab has drawn, or zeros if it has not yet, in place of any
  /// image that was there.
  void bind_drawn(const std::string& name, const runtime::Target& drawn);

  /// Gives what `picture` names another name too.
  void name_picture(std::string name) { picture_name_ = std::move(name); }
  bool is_shadertoy() const { return shadertoy_; }
  /// The value of a member that is one scalar.
  Number number_at(const std::string& name);

  /// Adds default samplers, and fails if the shader uses anything that is not bound.
  runtime::Job& complete_job();
  const std::vector<std::string>& warnings() const { return warnings_; }

  /// Fails unless `name` can be saved to a file with this extension. Only after this is an output kept, but
  /// for that at location 0.
  void check_result(const std::string& name, std::string_view extension);
  /// The contents of a file with this extension.
  std::string save(const std::string& name, std::string_view extension);
  /// The same for what a fragment shader drew.
  std::string save_target(std::string_view extension) const;
  std::string print(const std::string& name);
  /// How it differs from what is expected. None if it does not.
  std::optional<std::string> compare(const std::string& name, const Expected& expected, Tolerance tolerance);
  /// Leaves `bytes` alone if the shader cannot write to the place.
  void read_back(const std::string& name, std::span<std::byte> bytes);

 private:
  /// A value within the bytes of a buffer or the push constants. Valid until another buffer is added.
  struct Region {
    runtime::Bytes* bytes = nullptr;
    uint64_t offset = 0;
    analyses::LayoutId layout;
    bool is_member = false;
  };
  enum class IfUnbound : uint8_t { Add, Fail };

  std::optional<size_t> holder_of(const Place& place, IfUnbound if_unbound);
  Region region_in_holder(const Place& place, IfUnbound if_unbound);
  /// Follows an address.
  Region region_of(const Place& place, IfUnbound if_unbound);
  std::span<const std::byte> contents_of(const Region& region) const;
  void write(const Region& region, std::string_view bytes);

  void bind_array(const Place& place, const std::string& name, const Array& array);
  ImageSettings& image_settings(const Place& place);
  void add_image(const Place& place, runtime::Image image);
  const runtime::Image& image_at(const Place& place) const;
  std::optional<OutputPlace> output_named(const std::string& name) const;
  /// None if the name is a buffer's.
  std::optional<runtime::Image> image_named(const std::string& name) const;
  runtime::Image drawn_at(OutputPlace place) const;
  runtime::Sampler& sampler_at(const analyses::Resource& resource, runtime::BindPoint bind_point);
  void check_bound(const analyses::Resource& resource);

  const analyses::Reflection& reflection_;
  runtime::Job job_;
  bool shadertoy_ = false;
  std::optional<std::string> picture_name_;
  bool has_push_constants_ = false;
  std::map<runtime::BindPoint, ImageSettings> image_settings_;
  std::map<std::pair<std::optional<runtime::BindPoint>, uint64_t>, std::vector<uint64_t>> bound_shapes_;
  std::vector<std::string> warnings_;
};

}  // namespace tepui::data
