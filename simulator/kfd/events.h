// The events that a process's threads sleep on, after amdkfd's kfd_events.c.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "kfd/abi.h"
#include "kfd/call.h"

namespace kfd {

// One thread's wait for one event.
struct Waiter {
  abi::EventData data{};
  bool woken = false;
  bool event_destroyed = false;
};

class Events {
 public:
  // The page of mailboxes, one for each signal event, which the GPU writes before it interrupts.
  void set_page(std::byte* page);
  [[nodiscard]] const std::byte* page() const { return reinterpret_cast<std::byte*>(mailboxes_); }

  u32 create(abi::EventType type, bool auto_reset);
  void destroy(u32 id);
  void set(u32 id);
  void set_if_present(u32 id);
  void reset(u32 id);

  // Sets the events whose mailboxes have been written. `hint` is probably the id of the only one.
  void interrupt(u32 hint);
  void report_fault(const abi::MemoryException& fault);

  // The wait lasts for as long as the caller keeps the waiter.
  std::shared_ptr<Waiter> start_wait(const abi::EventData& data);
  // Fills in what a woken waiter is told of its event.
  void finish_wait(Waiter& waiter);

 private:
  struct Event {
    abi::EventType type;
    bool auto_reset;
    bool signalled = false;
    u64 age = 1;  // One more than the times that it has been set.
    std::vector<std::weak_ptr<Waiter>> waiters{};
  };

  Event& find(u32 id);
  bool empty_mailbox(u32 id);
  static void wake(Event& event);

  std::map<u32, Event> events_;
  u64* mailboxes_ = nullptr;
  abi::MemoryException fault_{};
};

}  // namespace kfd
