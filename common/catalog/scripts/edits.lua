-- edits.lua: the tasks that the coordinator runs itself, as they write no file: undo, marks and kill.
--
-- henge:edits has the ids of those that are open.

-- Errs on the side of waiting.
local function may_read(id, task_type, datasource)
    local payload = call('GET', 'henge:payload:' .. id) or ''
    return (task_type == 'query_controller' or string.find(payload, '"druid"', 1, true)) and
               string.find(payload, datasource, 1, true)
end

-- An edit reads the lower tickets of its datasource. An undo must also know who else has read them.
local function is_held_up(edit)
    for _, id in ipairs(call('ZRANGEBYSCORE', 'henge:open', 0, '(' .. edit.ticket)) do
        local task_type, datasource = unpack(call('HMGET', task_key(id), 'type', 'datasource'))
        if datasource == edit.datasource or (edit.type == 'undo' and may_read(id, task_type, edit.datasource)) then
            return true
        end
    end
    return false
end

function operations.list_due_edits(token)
    require_coordinator(token)
    local due = {}
    for _, id in ipairs(call('SMEMBERS', 'henge:edits')) do
        local edit = find_task(id)
        if edit.state == 'QUEUED' and not is_held_up(edit) then
            due[#due + 1] = id
        end
    end
    return task_records(due)
end

function operations.publish_edit(token, id, body, names, killed_paths, report)
    require_coordinator(token)
    local task = find_task(id)
    if task.state ~= 'QUEUED' then
        return 1
    end
    save_report(id, report)
    update_task(id, 'state', 'PUBLISHED', 'started', digits(now_ms()))
    if body == '' then
        end_task(id, 'SUCCESS', '')
    else
        make_pending(task, 'body', body, 'labels', '', 'names', names, 'killed', killed_paths)
    end
    return 1
end
