// How many threads are worth running at once.
#pragma once

namespace tepui {

/// The cores that this process may run on, or fewer if a container's quota pays for fewer. At least 1.
unsigned available_cores();

}  // namespace tepui
