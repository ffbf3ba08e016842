#include "kfd/events.h"

#include <algorithm>

namespace kfd {
namespace {

constexpr u64 unwritten = ~u64{0};
constexpr u32 first_signal_id = 1;
constexpr u32 first_other_id = 1U << 30;

}  // namespace

void Events::set_page(std::byte* page) {
  mailboxes_ = reinterpret_cast<u64*>(page);
  std::fill_n(mailboxes_, abi::signal_event_limit, unwritten);
}

u32 Events::create(abi::EventType type, bool auto_reset) {
  const bool has_mailbox = type == abi::EventType::signal || type == abi::EventType::debug;
  u32 id = has_mailbox ? first_signal_id : first_other_id;
  for (auto used = events_.find(id); used != events_.end() && used->first == id; ++used) ++id;
  if (has_mailbox) {
    if (mailboxes_ == nullptr) support::fail("signal events need a page from the runtime");
    require(id < abi::signal_event_limit, ENOSPC);
    mailboxes_[id] = unwritten;
  }
  events_.emplace(id, Event{type, auto_reset});
  return id;
}

Events::Event& Events::find(u32 id) {
  const auto found = events_.find(id);
  require(found != events_.end(), EINVAL);
  return found->second;
}

void Events::destroy(u32 id) {
  for (const auto& link : find(id).waiters) {
    if (const auto waiter = link.lock()) waiter->event_destroyed = true;
  }
  events_.erase(id);
}

void Events::set(u32 id) {
  require(id < first_other_id, EINVAL);
  wake(find(id));
}

void Events::set_if_present(u32 id) {
  if (events_.contains(id)) wake(find(id));
}

void Events::reset(u32 id) {
  require(id < first_other_id, EINVAL);
  find(id).signalled = false;
}

void Events::wake(Event& event) {
  bool awaited = false;
  for (const auto& link : event.waiters) {
    if (const auto waiter = link.lock()) awaited |= !std::exchange(waiter->woken, true);
  }
  event.signalled = !event.auto_reset || !awaited;
  ++event.age;
}

// Returns whether it had been written.
bool Events::empty_mailbox(u32 id) {
  return id < abi::signal_event_limit && std::exchange(mailboxes_[id], unwritten) != unwritten;
}

void Events::interrupt(u32 hint) {
  if (events_.contains(hint) && empty_mailbox(hint)) return wake(find(hint));
  for (auto& [id, event] : events_) {
    if (empty_mailbox(id)) wake(event);
  }
}

void Events::report_fault(const abi::MemoryException& fault) {
  fault_ = fault;
  for (auto& [id, event] : events_) {
    if (event.type == abi::EventType::memory) wake(event);
  }
}

std::shared_ptr<Waiter> Events::start_wait(const abi::EventData& data) {
  Event& event = find(data.event_id);
  const bool set_since_last_wait = event.type == abi::EventType::signal &&
                                   data.last_event_age != 0 && data.last_event_age != event.age;
  auto waiter = std::make_shared<Waiter>(Waiter{data, event.signalled || set_since_last_wait});
  event.signalled &= !event.auto_reset;
  std::erase_if(event.waiters, [](const auto& link) { return link.expired(); });
  event.waiters.push_back(waiter);
  return waiter;
}

void Events::finish_wait(Waiter& waiter) {
  const Event& event = find(waiter.data.event_id);
  if (event.type == abi::EventType::memory) {
    waiter.data.memory_exception_data = fault_;
  } else if (event.type == abi::EventType::signal && waiter.data.last_event_age != 0) {
    waiter.data.last_event_age = event.age;
  }
}

}  // namespace kfd
