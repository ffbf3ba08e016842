#include "kfd/server.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

namespace kfd {

using support::checked;
using support::Nanoseconds;

Server::Server(const std::string& root, const std::vector<gpu::Model>& gpus, support::Chance chance)
    : driver_(gpus, chance),
      listener_(checked(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
                        "make a socket")) {
  const sockaddr_un address = protocol::server_address(root.c_str());
  checked(bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
          "name the server's socket");
  checked(listen(listener_.get(), SOMAXCONN), "listen on the server's socket");
}

// Nothing announces a new packet in a queue, so queues are polled: often just after there was work,
// and seldom when there has been none for a while.
Nanoseconds Server::time_to_sleep() const {
  constexpr Nanoseconds shortest = 50 * support::microsecond;
  constexpr Nanoseconds longest = 20 * support::millisecond;
  constexpr Nanoseconds share_of_idle_time = 8;
  if (busy_) return 0;
  if (driver_.processes().empty()) return support::never;
  const Nanoseconds now = support::now();
  Nanoseconds wake = now + std::clamp((now - last_active_) / share_of_idle_time, shortest, longest);
  for (const Connection& connection : connections_) wake = std::min(wake, connection.call.deadline);
  return std::max(wake, now) - now;
}

int Server::serve_until_readable(std::initializer_list<int> files) {
  std::vector<pollfd> watched;
  for (;;) {
    watched.clear();
    for (const int file : files) watched.push_back({file, POLLIN, 0});
    watched.push_back({listener_.get(), POLLIN, 0});
    for (const Connection& each : connections_) watched.push_back({each.socket.get(), POLLIN, 0});
    const Nanoseconds sleep = time_to_sleep();
    const timespec timeout{static_cast<time_t>(sleep / support::second),
                           static_cast<long>(sleep % support::second)};
    const int ready = ppoll(watched.data(), watched.size(),
                            sleep == support::never ? nullptr : &timeout, nullptr);
    if (errno != EINTR) checked(ready, "wait for requests");

    auto event = watched.begin();
    for (const int file : files) {
      if ((event++)->revents != 0) return file;
    }
    const bool has_callers = (event++)->revents != 0;
    try {
      for (Connection& connection : connections_) {
        if ((event++)->revents != 0) receive(connection);
      }
      if (has_callers) accept_connections();
      take_turn();
    } catch (const Unsimulated& refusal) {
      end_program(refusal);
    }
  }
}

// An errno or a page fault would be blamed on the program.
void Server::end_program(const Unsimulated& refusal) {
  std::fprintf(stderr, "gdbproof-simulator: error: ended %s (process %d): %s\n",
               support::process_status(refusal.pid, "Name").c_str(), refusal.pid, refusal.what());
  kill(refusal.pid, SIGKILL);
  connections_.remove_if([&](const Connection& each) { return each.call.caller == refusal.pid; });
  driver_.remove(refusal.pid);
  has_ended_a_program_ = busy_ = true;
}

void Server::accept_connections() {
  for (;;) {
    support::FileDescriptor socket(
        accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!socket && errno == EAGAIN) return;
    checked(socket.get(), "accept a request");
    ucred peer{};
    socklen_t size = sizeof peer;
    checked(getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size), "identify a caller");
    if (peer.uid != geteuid()) continue;  // Anyone can reach an abstract address.
    Connection& connection = connections_.emplace_back();
    connection.socket = std::move(socket);
    connection.call.caller = peer.pid;
    receive(connection);
  }
}

void Server::receive(Connection& connection) {
  protocol::Request request;
  const ssize_t size = recv(connection.socket.get(), &request, sizeof request, 0);
  if (size < 0 && errno == EAGAIN) return;
  if (size != sizeof request || std::exchange(connection.has_request, true)) {
    connection.done = true;  // The caller has died.
    return;
  }
  last_active_ = support::now();
  connection.call.number = request.number;
  connection.call.thread = request.thread;
  connection.call.bytes = request.arguments;
  if (driver_.start(connection.call)) reply(connection);
}

void Server::reply(Connection& connection) {
  const Call& call = connection.call;
  protocol::Reply reply{call.result, call.bytes, call.share};
  iovec body{&reply, sizeof reply};
  protocol::FileMessage control{};
  msghdr message{nullptr, 0, &body, 1, nullptr, 0, 0};
  if (call.memory_file >= 0) {
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    *header = {CMSG_LEN(sizeof call.memory_file), SOL_SOCKET, SCM_RIGHTS};
    std::memcpy(CMSG_DATA(header), &call.memory_file, sizeof call.memory_file);
  }
  const ssize_t sent = sendmsg(connection.socket.get(), &message, MSG_NOSIGNAL);
  if (errno != EPIPE && errno != ECONNRESET) checked(sent, "answer a request");
  connection.done = true;
}

void Server::take_turn() {
  busy_ = driver_.run() != 0;
  for (Connection& connection : connections_) {
    if (connection.done || !connection.has_request) continue;
    if (!Driver::try_to_finish(connection.call)) continue;
    reply(connection);
    busy_ = true;  // It may have let a queue, or another call, go on.
  }
  connections_.remove_if([](const Connection& connection) { return connection.done; });
  if (busy_) last_active_ = support::now();
}

}  // namespace kfd
