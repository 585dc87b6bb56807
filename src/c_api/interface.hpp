// The C structs for an Interface.
#pragma once

#include <memory>
#include <vector>

#include "tepui/interface.h"
#include "tepui/interface.hpp"

namespace tepui::c_api {

/// It owns all that the structs point to.
class OwnedInterface : public TepuiInterface {
 public:
  explicit OwnedInterface(Interface described);
  OwnedInterface(const OwnedInterface&) = delete;
  OwnedInterface& operator=(const OwnedInterface&) = delete;

 private:
  /// An array of the C struct for each of `items`.
  template <class Plain, class Item>
  const Plain* array_of(const std::vector<Item>& items);

  static TepuiDimension plain(const Interface::Dimension& dimension);
  TepuiType plain(const Interface::Type& type);
  TepuiMember plain(const Interface::Member& member);
  TepuiVariable plain(const Interface::Variable& variable);
  TepuiEntryPoint plain(const Interface::EntryPoint& entry);
  TepuiResource plain(const Interface::Resource& resource);
  TepuiPushConstants plain(const Interface::PushConstants& range);
  TepuiConstant plain(const Interface::Constant& constant);

  Interface described_;
  std::vector<std::shared_ptr<const void>> arrays_;
};

}  // namespace tepui::c_api
