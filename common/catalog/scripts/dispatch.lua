-- dispatch.lua: runs the operation that the first argument names.

local succeeded, result = pcall(function()
    require_format()
    return operations[ARGV[1]](unpack(ARGV, 2))
end)
if succeeded then
    return result
end
return redis.error_reply(type(result) == 'table' and result.refusal or tostring(result))
