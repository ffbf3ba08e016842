// Takes requests from the preloaded library, and runs the GPUs between them. It has one thread, so
// nothing in the simulator needs a lock.
#pragma once

#include <list>

#include "kfd/driver.h"

namespace kfd {

class Server {
 public:
  Server(const std::string& root, const std::vector<gpu::Model>& gpus, support::Chance chance);

  // Serves until one of the files can be read, and returns that one.
  int serve_until_readable(std::initializer_list<int> files);

  [[nodiscard]] bool has_ended_a_program() const { return has_ended_a_program_; }

 private:
  struct Connection {
    support::FileDescriptor socket;
    Call call;
    bool has_request = false;
    bool done = false;
  };

  [[nodiscard]] support::Nanoseconds time_to_sleep() const;
  void accept_connections();
  void receive(Connection& connection);
  static void reply(Connection& connection);
  void take_turn();
  void end_program(const Unsimulated& refusal);

  Driver driver_;
  support::FileDescriptor listener_;
  std::list<Connection> connections_;
  bool busy_ = false;
  bool has_ended_a_program_ = false;
  support::Nanoseconds last_active_ = 0;
};

}  // namespace kfd
