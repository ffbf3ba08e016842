// Stands in for a runtime: it makes requests of a driver, for the test's own process.
#pragma once

#include <doctest/doctest.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <list>

#include "gpu/aql.h"
#include "gpu/context_save.h"
#include "kfd/driver.h"

namespace testing {

class Client {
 public:
  using Request = kfd::abi::Request;
  static constexpr int blocked = 1 << 30;

  explicit Client(std::initializer_list<const char*> architectures = {"gfx906"},
                  support::Chance chance = {});

  // Makes a request, and returns its result or `blocked`. The arguments are updated in place.
  template <typename Arguments>
  int ask(Request request, Arguments&& arguments, int caller = getpid()) {
    kfd::Call& call = calls_.emplace_back();
    call.caller = caller;
    call.thread = caller == getpid() ? gettid() : caller;
    call.number = _IOC(0, 'K', static_cast<u32>(request), 0);
    std::memcpy(call.bytes.data(), &arguments, sizeof arguments);
    const bool done = driver.start(call) || finish(call);
    std::memcpy(static_cast<void*>(&arguments), call.bytes.data(), sizeof arguments);
    return done ? call.result : blocked;
  }

  kfd::Call& last_call() { return calls_.back(); }
  // Runs the GPU until it is idle, and returns whether a blocked call is then done.
  bool finish(kfd::Call& call);
  void run();

  // Allocates memory and maps it on the first GPU. Returns its address there.
  u64 allocate(u64 size, u32 flags = kfd::abi::memory_flag::writable);
  [[nodiscard]] u64 last_handle() const { return last_handle_; }

  // What lies at a GPU address.
  template <typename T>
  T& at(u64 address) {
    const isa::Mapping mapping = device().memory.mapping_at(address);
    return *reinterpret_cast<T*>(mapping.bytes + (address - mapping.address));
  }

  kfd::Process& process() { return driver.find_or_add(getpid()); }
  kfd::Device& device() { return process().devices.front(); }

  u32 create_event(kfd::abi::EventType type = kfd::abi::EventType::signal);
  u64 create_signal(i64 value);
  bool was_set(u32 event);

  kfd::abi::CreateQueue create_queue(kfd::abi::QueueType type);

  // Adds a packet to an AQL queue, and returns its completion signal.
  template <typename Packet>
  u64 submit(const kfd::abi::CreateQueue& queue, const Packet& packet) {
    const u64 place =
        queue.ring_base_address + at<u64>(queue.write_pointer_address)++ * gpu::aql::packet_size;
    at<Packet>(place) = packet;
    return at<u64>(place + gpu::aql::completion_signal_offset) = create_signal(1);
  }

  // A dispatch of a kernel that is one s_endpgm.
  gpu::aql::DispatchPacket make_dispatch(u32 groups, u16 items_per_group);

  kfd::Driver driver;

 private:
  std::list<kfd::Call> calls_;
  u64 next_address_ = gibibyte;
  u64 last_handle_ = 0;
  u64 event_page_ = 0;
};

}  // namespace testing
