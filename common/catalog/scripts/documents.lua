-- documents.lua: commits that turn live as they get their ticket. document.h has the contracts.

function operations.commit_of_document(kind, name)
    require_checked()
    local ticket = call('HGET', 'henge:documents', kind .. ':' .. name)
    return ticket and commit_record(ticket) or {}
end

function operations.document_keys()
    require_checked()
    return call('HKEYS', 'henge:documents')
end

function operations.document_changed_after(kind, name, ticket)
    require_checked()
    local key = kind .. ':' .. name
    local latest = call('HGET', 'henge:documents', key) or call('ZSCORE', 'henge:deletions', key) or 0
    return tonumber(latest) > tonumber(ticket) and 1 or 0
end

-- So a document's versions turn live in the order of their tickets.
local function require_no_undo(datasource)
    for _, id in ipairs(call('SMEMBERS', 'henge:edits')) do
        local task = find_task(id)
        if task.type == 'undo' and task.datasource == datasource then
            refuse('UNAVAILABLE', 'an undo of this datasource is under way')
        end
    end
end

function operations.amend(id, task_type, datasource, drops, names, body)
    require_checked()
    local ticket = call('HGET', task_key(id), 'ticket')
    if ticket then
        return ticket
    end
    require_no_undo(datasource)
    for _, document in ipairs(cmsgpack.unpack(names)) do
        local key, _, expected = unpack(document)
        if expected >= 0 and expected ~= (tonumber(call('HGET', 'henge:documents', key)) or 0) then
            refuse('CONFLICT', 'another change came first')
        end
    end
    -- Like an edit, a drop is taken however full Redis is.
    ticket = operations.submit(id, '', task_type, datasource, '', '', drops)
    call('SREM', 'henge:edits', id)
    call('DEL', 'henge:payload:' .. id)
    update_task(id, 'state', 'PUBLISHED', 'unlisted', 1)
    if drops == '1' then
        call('DEL', 'henge:chunks:' .. datasource)
    end
    call('HSET', commit_key(ticket), 'published', advance(), 'datasource', datasource, 'body', body, 'labels', '',
         'names', names)
    go_live(ticket)
    return ticket
end
