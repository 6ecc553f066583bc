-- Makes a small world, subscribes to it, and prints what each tick changes.
local msgpack = require("MessagePack")
local socket = require("socket")

local url = os.getenv("ECSD_URL") or "tcp://127.0.0.1:7327"
local connection = assert(socket.connect(url:match("([^/]+):(%d+)$")))
connection:setoption("tcp-nodelay", true)

-- Waits for one byte, and adds whatever else has arrived.
local function receive()
  connection:settimeout(nil)
  local first = assert(connection:receive(1))
  connection:settimeout(0)
  local all, _, some = connection:receive(65536, first)
  connection:settimeout(nil)
  return all or some
end

local next_message = msgpack.unpacker(receive)

local function print_slices(tick, slices, what)
  for _, slice in ipairs(slices) do
    for row = 0, slice.count - 1 do
      local entity = string.unpack("<I8", slice.ids, 1 + 8 * row)
      local hp = string.unpack("<i4", slice.columns.hp, 1 + 4 * row)
      print(("tick %d: entity %d %s %d hp"):format(tick, entity, what, hp))
    end
  end
end

local function print_delta(delta)
  for offset = 1, #delta.left, 8 do
    print(("tick %d: entity %d left"):format(delta.tick, string.unpack("<I8", delta.left, offset)))
  end
  print_slices(delta.tick, delta.entered, "entered with")
  print_slices(delta.tick, delta.changed, "changed to")
end

local function call(method, params)
  assert(connection:send(msgpack.pack({ 0, 1, method, { params } })))
  for _, message in next_message do
    if message[1] == 1 then
      assert(not message[3], message[3] and message[3][2])
      return message[4]
    elseif message[2] == "delta" then
      print_delta(message[3][1])
    end
  end
end

local state = os.getenv("XDG_STATE_HOME") or os.getenv("HOME") .. "/.local/state"
call("hello", { token = os.getenv("ECSD_TOKEN") or io.lines(state .. "/ecsd/token")() })

local world = "lua"
local health = { name = "Health", fields = { { name = "hp", dtype = "int32" } } }
call("create_world", { world = world, components = { health }, lifetime = "connection" })
call("subscribe", { world = world, match = "Health where hp > 0", fields = { "hp" } })
call("spawn", { world = world, components = { "Health" }, count = 2, columns = { hp = { 10, 20 } } })
call("update", { world = world })
call("eval", { world = world, match = "Health", code = "hp -= 15" })
call("update", { world = world })
