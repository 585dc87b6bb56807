// The program's operator new. A small compile makes a thousand short-lived vectors, and malloc would take a twentieth
// of its time for them. So small blocks come from one pool, with a list of the free ones for each size.
//
// Only one thread has the pool, so nothing is locked. A block of the pool that another thread frees is not used again,
// which loses the pool at worst. All other blocks are malloc's, and under the sanitizers all are.
#pragma once

namespace tepui::cli {

/// Gives the calling thread the pool. It is called once, before there is another thread.
void start_pool_of_small_blocks();

}  // namespace tepui::cli
