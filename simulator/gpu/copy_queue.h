// The SDMA engine, which copies and fills memory without waves.
#pragma once

#include "gpu/context.h"
#include "gpu/queue.h"

namespace gpu {

class CopyQueue final : public Queue {
 public:
  CopyQueue(Context& context, const Ring& ring) : context_(context), ring_(ring) {}

  u64 run() override;

 private:
  // The words of the current packet.
  u32 word(unsigned index);
  u64 pair(unsigned index) { return join_halves(word(index), word(index + 1)); }

  // These return the packet's length in words, or 0 if it must wait.
  unsigned run_packet();
  unsigned copy_line();
  unsigned copy_box();
  unsigned fill();
  unsigned poll();
  unsigned atomic();

  void copy(u64 to, u64 from, u64 size);
  [[noreturn]] void refuse();

  Context& context_;
  Ring ring_;
  u64 position_ = 0;  // In bytes, counted from the queue's first.
};

}  // namespace gpu
