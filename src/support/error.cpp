#include "support/error.hpp"

namespace tepui {

void assertion_failed(const char* condition, const char* function) {
  throw InternalError(format("internal error: {} does not hold in {}()", condition, function));
}

}  // namespace tepui
