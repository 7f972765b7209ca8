-- Bursar's submit hook. It holds no rules: it looks the job up in a table that Bursar writes, with one file a user
-- and one line of tab-separated KEY=VALUE pairs for each of their accounts. Other jobs pass untouched.
local TABLE = "/var/lib/bursar/slurm-hook"

local function has(list, item)
  return ("," .. (list or "") .. ","):find("," .. item .. ",", 1, true) ~= nil
end

-- Job types that share a budget share a Slurm account, and then the QOS tells them apart.
local function look_up(uid, account, qos)
  local file = account and io.open(string.format("%s/%d", TABLE, uid))
  if not file then return nil end
  local found
  for line in file:lines() do
    local row = {}
    for key, value in line:gmatch("([^\t=]+)=([^\t]*)") do row[key] = value end
    if has(row.names, account:lower()) and (not found or (row.qos == qos and row.account == found.account)) then
      found = row
    end
  end
  file:close()
  return found
end

local function refuse(message)
  slurm.log_user("%s", message)
  return slurm.ESLURM_ACCOUNTING_POLICY or slurm.ERROR
end

local function given(number)
  if number ~= slurm.NO_VAL and number ~= slurm.NO_VAL16 then return number end
end

local function gpus_in(tres)
  local request = tres and tres:match("gpu[^,]*")
  return request and (tonumber(request:match("[:=](%d+)$")) or 1)
end

local function gpus_of(job)
  return gpus_in(job.tres_per_job) or (gpus_in(job.tres_per_node) or 0) * (given(job.min_nodes) or 1)
end

local function tasks_of(job)
  local count = 0
  for range in (job.array_inx or "0"):gsub("%%.*", ""):gmatch("[^,]+") do
    local first, last, step = range:match("(%d+)%-?(%d*):?(%d*)")
    if first then count = count + math.floor(((tonumber(last) or first) - first) / math.max(1, tonumber(step) or 1)) + 1 end
  end
  return count
end

local function stated(job)
  return {
    cpus = given(job.cpus_per_task) or given(job.num_tasks) or job.cpus_per_tres,
    memory = job.min_mem_per_node or job.min_mem_per_cpu or job.mem_per_tres,
    gpus = job.tres_per_node or job.tres_per_job or job.tres_per_task,
    tmp = given(job.pn_min_tmp_disk),
    timeLimit = given(job.time_limit),
  }
end

-- Bursar submits as root, and the caller's uid is authenticated, so there is nothing for a student to imitate.
function slurm_job_submit(job, _, caller_uid)
  if caller_uid == 0 then return slurm.SUCCESS end
  local row = look_up(job.user_id, job.account or job.default_account, job.qos)
  if not row then return slurm.SUCCESS end

  if row.endsAt and os.time() >= tonumber(row.endsAt) then return refuse(row.ifEnded) end
  if row.refusal then return refuse(row.refusal) end
  if job.script and row.ifBatch then return refuse(row.ifBatch) end
  if (job.qos or row.qos) ~= row.qos or (job.partition or row.partition) ~= row.partition then
    return refuse(row.ifElsewhere)
  end
  local has_stated = stated(job)
  for name in (row.mustState or ""):gmatch("[^,]+") do
    if not has_stated[name] then return refuse(row.ifUnstated) end
  end
  local minutes = has_stated.timeLimit or tonumber(row.defaultMinutes)
  if minutes > tonumber(row.maxMinutes) then return refuse(row.ifTooLong) end
  if row.minutesLeft and minutes * math.max(1, gpus_of(job)) * tasks_of(job) > tonumber(row.minutesLeft) then
    return refuse(row.ifTooDear)
  end

  job.account, job.qos, job.partition, job.time_limit = row.account, row.qos, row.partition, minutes
  job.admin_comment = row.jobType
  if row.defaultMib and not has_stated.memory then job.min_mem_per_node = tonumber(row.defaultMib) end
  if row.exclude and gpus_of(job) > 0 then
    job.exc_nodes = job.exc_nodes and (job.exc_nodes .. "," .. row.exclude) or row.exclude
  end
  return slurm.SUCCESS
end

local FIXED = {
  "account", "qos", "partition", "exc_nodes", "tres_per_job", "tres_per_node", "tres_per_socket", "tres_per_task",
}

-- What a job was admitted with must not change behind the ledger's back.
function slurm_job_modify(change, job, _, caller_uid)
  if caller_uid == 0 then return slurm.SUCCESS end
  local row = look_up(job.user_id, job.account) or look_up(job.user_id, change.account)
  if not row then return slurm.SUCCESS end
  for _, field in ipairs(FIXED) do
    if change[field] then return refuse(row.ifChanged) end
  end
  if given(change.min_nodes) then return refuse(row.ifChanged) end
  return slurm.SUCCESS
end
