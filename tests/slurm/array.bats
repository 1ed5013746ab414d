#!/usr/bin/env bats
# packaging/array.sbatch on a one-node Slurm of its own, with its own munge, on loopback.

load ../cli/helpers

# eventually COMMAND...
eventually() {
    for _ in $(seq 1200); do
        "$@" && return
        sleep 0.25
    done
    tail "$CLUSTER"/*.log clpix-*.log
    return 1
}

node_is_idle() {
    [ "$(sinfo -ho %t 2>/dev/null)" = idle ]
}

queue_is_empty() {
    [ -z "$(squeue -h)" ]
}

has_ended() {
    [ ! -e "/proc/$1/exe" ]
}

setup_file() {
    export CLUSTER=$BATS_FILE_TMPDIR SLURM_CONF=$BATS_FILE_TMPDIR/slurm.conf
    mkdir "$CLUSTER"/{state,spool}
    mungekey --create --keyfile "$CLUSTER/key"
    munged --force --key-file "$CLUSTER/key" --socket "$CLUSTER/munge" --pid-file "$CLUSTER/munged.pid" \
        --log-file "$CLUSTER/munged.log" --seed-file "$CLUSTER/seed" 3>&-
    cat >"$SLURM_CONF" <<END
ClusterName=clpix
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmctldPort=16817
SlurmdPort=16818
AuthInfo=socket=$CLUSTER/munge
StateSaveLocation=$CLUSTER/state
SlurmdSpoolDir=$CLUSTER/spool
SlurmctldPidFile=$CLUSTER/slurmctld.pid
SlurmdPidFile=$CLUSTER/slurmd.pid
SlurmctldLogFile=$CLUSTER/slurmctld.log
SlurmdLogFile=$CLUSTER/slurmd.log
ProctrackType=proctrack/linuxproc
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=3 RealMemory=8000
PartitionName=all Nodes=localhost Default=YES
END
    slurmctld 3>&-
    slurmd -N localhost 3>&-
    eventually node_is_idle
}

teardown_file() {
    scancel --me
    for daemon in slurmd slurmctld munged; do
        pid=$(cat "$CLUSTER/$daemon.pid")
        kill "$pid"
        eventually has_ended "$pid"
    done
}

# submit ARRAY TOOL
submit() {
    local options
    read -ra options < <(quick_options "$2")
    sbatch --parsable --array="$1" "$ROOT/packaging/array.sbatch" "$2" archive -O out --stats "${options[@]}"
}

@test "an array with a cancelled task, submitted again, does every file once" {
    make_archive archive 18
    for tool in $TOOLS; do
        quick "$tool" archive -O plain
        # Each task stops in the middle of its work, until it is let go or cancelled.
        job=$(FAULT="stall 7" FAULT_FILE=$PWD/stalled LD_PRELOAD=$BUILD/tests/faults.so submit 0-2 "$tool")
        eventually test -e stalled.1
        scancel "${job}_1"
        touch stalled.0.go stalled.2.go
        eventually queue_is_empty
        grep -q CANCELLED "clpix-${job}_1.log"
        [ "$(find out -type f | wc -l)" -lt 18 ]
        submit 4-5 "$tool"
        eventually queue_is_empty
        diff -r plain out
        cat clpix-*.log | grep '^{' | jq -se 'map(select(.status == "done").input) | length == (unique | length)'
        rm -r plain out stalled.* clpix-*.log
    done
}

@test "an array with gaps is refused, since it would miss files" {
    make_archive archive 4
    submit 0,2 bm3d-denoise
    eventually queue_is_empty
    [ "$(cat clpix-*.log | grep -c "has gaps")" = 2 ]
    [ ! -e out ]
}
