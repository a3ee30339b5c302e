#!/bin/bash
# Start a real one-node Slurm, run a command against it, and stop it:  one-node.sh COMMAND...
# It lives in a scratch folder, and in a network namespace that has only loopback.
set -euo pipefail
PATH=$PATH:/usr/sbin

if [[ -z ${FEGEN_TEST_SLURM:-} ]]; then
    for program in munged slurmctld slurmd sbatch unshare ip; do
        command -v "$program" > /dev/null || {
            echo "$program is missing: apt-get install slurmctld slurmd slurm-client munge iproute2"
            exit 1
        } >&2
    done
    ((EUID == 0)) || { echo "slurmd needs root: run this with sudo." >&2; exit 1; }
    FEGEN_TEST_SLURM=1 exec unshare --net --uts "$0" "$@"
fi
hostname localhost # in the namespace only; the daemons bind to this name's address
ip link set lo up
ip address add 127.0.0.2/8 dev lo # with 127.0.0.1 alone, glibc takes IPv4 to be absent

scratch=$(mktemp -d)
daemons=()
stop() {
    if ((${#daemons[@]} == 3)); then
        timeout 10 scancel --user=root || true
        for _ in {1..30}; do [[ -n $(timeout 2 squeue -h) ]] && sleep 0.5 || break; done
    fi
    kill "${daemons[@]}" 2> /dev/null || true
    wait
    rm -rf "$scratch"
}
trap stop EXIT

chmod 755 "$scratch"
mkdir "$scratch"/{state,spool}
(umask 077 && head -c 128 /dev/urandom > "$scratch/munge.key")
export SLURM_CONF=$scratch/slurm.conf
# Four nominal cores, whatever the machine has: room for a coordinator and its workers.
cat > "$SLURM_CONF" << END
ClusterName=fegen
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$scratch/munge.socket,cred_expire=10
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd.pid
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
ReturnToService=2
NodeName=node NodeAddr=127.0.0.1 NodeHostname=localhost CPUs=4 RealMemory=16000
PartitionName=main Nodes=node Default=YES State=UP
END

munged --foreground --socket="$scratch/munge.socket" --key-file="$scratch/munge.key" \
    --pid-file="$scratch/munged.pid" --seed-file="$scratch/munged.seed" 2> "$scratch/munged.log" &
daemons+=($!)
for _ in {1..50}; do [[ -S $scratch/munge.socket ]] || sleep 0.1; done
slurmctld -D > "$scratch/slurmctld.log" 2>&1 &
daemons+=($!)
slurmd -D -N node > "$scratch/slurmd.log" 2>&1 &
daemons+=($!)

for _ in {1..30}; do
    if [[ $(timeout 2 sinfo -h -o %t 2> /dev/null) == idle ]]; then
        "$@"
        exit
    fi
    sleep 0.5
done
echo "Slurm did not start:" >&2
tail -n 15 "$scratch"/*.log >&2
exit 1
