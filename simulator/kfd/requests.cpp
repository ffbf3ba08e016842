#include "kfd/requests.h"

#include <sys/ioctl.h>

#include <algorithm>
#include <bit>

#include "gpu/compute_queue.h"
#include "gpu/copy_queue.h"

namespace kfd {
namespace {

void get_clock_counters(abi::ClockCounters& counters) {
  counters.gpu_clock_counter = gpu::read_clock();
  counters.cpu_clock_counter = counters.system_clock_counter = support::now();
  counters.system_clock_freq = support::second;
}

// The runtime's image library cannot start without this, though only textures would use it.
// Before Vega a GPU has tables of layouts: here every one is linear, with one pipe and one bank.
void get_tile_config(Process& process, abi::TileConfig& config) {
  constexpr u32 tile_modes = 32, macro_tile_modes = 16, linear_aligned = 4;
  const bool has_tables = process.device(config.gpu_id).model.is_before_vega();
  const auto fill = [&](u64 table, u32& count, u32 limit, u32 value) {
    count = has_tables ? std::min(count, limit) : 0;
    for (u32 index = 0; index < count; ++index)
      process.user.write(table + index * sizeof value, value);
  };
  fill(config.tile_config_ptr, config.num_tile_configs, tile_modes, linear_aligned);
  fill(config.macro_tile_config_ptr, config.num_macro_tile_configs, macro_tile_modes, 0);
  config.gb_addr_config = config.num_banks = config.num_ranks = 0;
}

void set_trap_handler(Process& process, const abi::TrapHandler& handler) {
  isa::Settings& settings = process.device(handler.gpu_id).context.settings;
  settings.trap_handler = handler.tba_addr;
  settings.trap_memory = handler.tma_addr;
}

// Retrying after a page fault is off, as it is on these chips unless the kernel is told otherwise.
void set_xnack_mode(abi::XnackMode& mode) {
  require(mode.xnack_enabled <= 0, EPERM);
  mode.xnack_enabled = 0;
}

// Memory.

void get_apertures(Process& process, abi::GetApertures& request) {
  u32 count = 0;
  for (const Device& device : process.devices) {
    if (request.num_of_nodes != 0) {
      if (count == request.num_of_nodes) break;
      const abi::DeviceApertures entry{apertures, device.model.gpu_id, 0};
      process.user.write(request.kfd_process_device_apertures_ptr + count * sizeof entry, entry);
    }
    ++count;
  }
  request.num_of_nodes = count;
}

void allocate_memory(Process& process, Call& call) {
  auto& request = call.arguments<abi::AllocateMemory>();
  process.device(request.gpu_id);
  call.share = process.allocations.allocate(request);
  if (call.share.size != 0) call.memory_file = process.allocations.file();
}

void free_memory(Process& process, u64 handle) {
  const Allocation& allocation = process.allocations.find(handle);
  require(allocation.bytes == nullptr || allocation.bytes != process.events.page(), EPERM);
  for (Device& device : process.devices) device.memory.unmap(allocation);
  process.allocations.free(handle);
}

void change_mappings(Process& process, abi::MapMemory& request,
                     void (PageTable::*change)(const Allocation&)) {
  const Allocation& allocation = process.allocations.find(request.handle);
  for (; request.n_success < request.n_devices; ++request.n_success) {
    const u64 entry = request.device_ids_array_ptr + request.n_success * sizeof(u32);
    (process.device(process.user.read<u32>(entry)).memory.*change)(allocation);
  }
}

// Queues.

std::unique_ptr<gpu::Queue> make_engine(Device& device, const abi::CreateQueue& queue) {
  const gpu::Ring ring{queue.ring_base_address, queue.ring_size, queue.read_pointer_address,
                       queue.write_pointer_address};
  if (device.model.is_before_vega()) {
    support::fail("a queue was made on the %s, which is in the topology only",
                  device.model.name.c_str());
  }
  switch (queue.queue_type) {
    case abi::QueueType::aql: {
      const gpu::SaveArea area{queue.ctx_save_restore_address, queue.ctx_save_restore_size,
                               queue.ctl_stack_size};
      return std::make_unique<gpu::ComputeQueue>(device.context, ring, area, queue.queue_id);
    }
    case abi::QueueType::sdma:
    case abi::QueueType::sdma_by_engine:
      return std::make_unique<gpu::CopyQueue>(device.context, ring);
    default:
      support::fail("queues of type %u are not simulated", static_cast<u32>(queue.queue_type));
  }
}

void create_queue(Process& process, abi::CreateQueue& request) {
  constexpr u32 max_queues = 1024, highest_priority = 15;
  Device& device = process.device(request.gpu_id);
  require(std::has_single_bit(request.ring_size) && request.queue_priority <= highest_priority &&
              request.ctl_stack_size <= request.ctx_save_restore_size,
          EINVAL);
  u32 id = 0;
  while (process.queues.contains(id)) ++id;
  require(id < max_queues, ENOMEM);
  request.queue_id = id;
  request.doorbell_offset = device.doorbell_offset + id * sizeof(u64);
  process.queues.emplace(id, UserQueue{device, request, make_engine(device, request)});
  process.raise(process.queue(id).exceptions, abi::exception::queue_new);
}

void give_gws(Device& device, std::optional<u32> queue_id) {
  device.gws_queue = queue_id;
  device.context.settings.gws = queue_id ? &device.gws : nullptr;
}

void allocate_gws(Process& process, abi::AllocateGws& request) {
  Device& device = process.queue(request.queue_id).device;
  const bool wanted = request.num_gws != 0;
  require(device.model.has_gws(), ENODEV);
  require(!process.debugger || device.debugs_gws(), EBUSY);
  require(wanted != device.gws_queue.has_value(), wanted ? EBUSY : EINVAL);
  give_gws(device, wanted ? std::optional(request.queue_id) : std::nullopt);
  request.first_gws = 0;
}

// A queue cannot vanish while a debugger is looking at it.
void destroy_queue(Process& process, Call& call) {
  call.try_to_finish = [&process, id = call.arguments<abi::DestroyQueue>().queue_id] {
    UserQueue& queue = process.queue(id);
    if (queue.suspended) return false;
    process.raise(queue.device.exceptions, abi::exception::queue_deleted);
    if (queue.device.gws_queue == id) give_gws(queue.device, std::nullopt);
    process.queues.erase(id);
    return true;
  };
}

void update_queue(Process& process, const abi::UpdateQueue& request) {
  abi::CreateQueue& properties = process.queue(request.queue_id).properties;
  const bool same_ring = request.ring_base_address == properties.ring_base_address &&
                         request.ring_size == properties.ring_size;
  if (!same_ring && request.queue_percentage != 0) {
    support::fail("moving a queue's ring is not simulated");
  }
  properties.queue_percentage = request.queue_percentage;
}

// Events.

void create_event(Process& process, abi::CreateEvent& request) {
  if (request.event_page_offset != 0) {
    const Allocation& page = process.allocations.find(request.event_page_offset);
    require(process.events.page() == nullptr && page.bytes != nullptr &&
                page.size >= abi::signal_event_limit * sizeof(u64),
            EINVAL);
    process.events.set_page(page.bytes);
  }
  request.event_id = process.events.create(request.event_type, request.auto_reset != 0);
  request.event_trigger_data = request.event_id;
  if (request.event_id < abi::signal_event_limit) {
    // The runtime has the page already, and only looks to see that this is not 0.
    request.event_page_offset = u64{2} << 62;
    request.event_slot_index = request.event_id;
  }
}

void wait_for_events(Process& process, Call& call) {
  auto& request = call.arguments<abi::WaitEvents>();
  const auto entry = [&request](u64 index) {
    return request.events_ptr + index * sizeof(abi::EventData);
  };
  request.wait_result = abi::WaitResult::fail;
  std::vector<std::shared_ptr<Waiter>> waiters;
  for (u32 index = 0; index < request.num_events; ++index) {
    waiters.push_back(process.events.start_wait(process.user.read<abi::EventData>(entry(index))));
  }
  if (request.timeout != abi::wait_forever) {
    call.deadline = support::now() + request.timeout * support::millisecond;
  }
  call.try_to_finish = [&process, &call, &request, entry, waiters] {
    size_t woken = 0;
    for (const auto& waiter : waiters) {
      require(!waiter->event_destroyed, EIO);
      woken += waiter->woken ? 1 : 0;
    }
    if (woken < waiters.size() && (woken == 0 || request.wait_for_all != 0)) {
      if (support::now() < call.deadline) return false;
      request.wait_result = abi::WaitResult::timeout;
      return true;
    }
    for (size_t index = 0; index < waiters.size(); ++index) {
      if (!waiters[index]->woken) continue;
      process.events.finish_wait(*waiters[index]);
      process.user.write(entry(index), waiters[index]->data);
    }
    request.wait_result = abi::WaitResult::complete;
    return true;
  };
}

}  // namespace

void handle_request(Driver& driver, Process& process, Call& call) {
  if (call.number == protocol::memory_file_request) {
    call.memory_file = process.allocations.file();
    return;
  }
  if (_IOC_TYPE(call.number) != 'K') {
    support::fail("the DRM request %#x is not simulated", _IOC_NR(call.number));
  }
  require(_IOC_NR(call.number) < abi::request_count, ENOTTY);
  switch (static_cast<abi::Request>(_IOC_NR(call.number))) {
    using enum abi::Request;
    case get_version:
      call.arguments<abi::Version>() = {abi::major_version, abi::minor_version};
      return;
    case get_clock_counters:
      return kfd::get_clock_counters(call.arguments<abi::ClockCounters>());
    case get_tile_config:
      return kfd::get_tile_config(process, call.arguments<abi::TileConfig>());
    case set_trap_handler:
      return kfd::set_trap_handler(process, call.arguments<abi::TrapHandler>());
    case set_xnack_mode:
      return kfd::set_xnack_mode(call.arguments<abi::XnackMode>());

    case get_apertures:
      return kfd::get_apertures(process, call.arguments<abi::GetApertures>());
    case allocate_memory:
      return kfd::allocate_memory(process, call);
    case free_memory:
      return kfd::free_memory(process, call.arguments<abi::FreeMemory>().handle);
    case map_memory:
      return change_mappings(process, call.arguments<abi::MapMemory>(), &PageTable::map);
    case unmap_memory:
      return change_mappings(process, call.arguments<abi::MapMemory>(), &PageTable::unmap);
    case available_memory: {
      auto& request = call.arguments<abi::AvailableMemory>();
      request.available = process.allocations.available_on(request.gpu_id);
      return;
    }
    case shared_virtual_memory:  // As in a kernel built without it; the topology says so.
      throw Refusal{EPERM};
    case import_memory:
    case export_memory:
      support::fail("sharing GPU memory with another process is not simulated");

    case create_queue:
      return kfd::create_queue(process, call.arguments<abi::CreateQueue>());
    case destroy_queue:
      return kfd::destroy_queue(process, call);
    case update_queue:
      return kfd::update_queue(process, call.arguments<abi::UpdateQueue>());
    case allocate_gws:
      return kfd::allocate_gws(process, call.arguments<abi::AllocateGws>());

    case create_event:
      return kfd::create_event(process, call.arguments<abi::CreateEvent>());
    case destroy_event:
      return process.events.destroy(call.arguments<abi::NameEvent>().event_id);
    case set_event:
      return process.events.set(call.arguments<abi::NameEvent>().event_id);
    case reset_event:
      return process.events.reset(call.arguments<abi::NameEvent>().event_id);
    case wait_events:
      return wait_for_events(process, call);

    case runtime_enable:
      return enable_runtime(driver, process, call);
    case debug:
      return handle_debug_request(driver, process, call);

    // These concern caches, page tables' ownership and timing, which no program can see here.
    case set_memory_policy:
    case set_scratch_backing:
    case acquire_vm:
    case set_cu_mask:
      return;
  }
  support::fail("the KFD request %#x is not simulated", _IOC_NR(call.number));
}

}  // namespace kfd
