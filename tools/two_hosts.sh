#!/usr/bin/env bash
# Runs a command as two MPI ranks on two hosts made of network namespaces, which share only a
# TCP link. Needs root, iproute2 and MPICH. RATE, such as 1gbit, throttles the link. Example:
#   tools/two_hosts.sh .venv/bin/pytreerae train train.conllu -o m.safetensors
set -euo pipefail
mpiexec="${MPIEXEC:-$(dirname "$0")/../.venv/bin/mpiexec}"
prefix="rae$$" scratch="$(mktemp -d)"
trap 'ip netns del ${prefix}1; ip netns del ${prefix}2; rm -r "$scratch"' EXIT
ip netns add "${prefix}1"
ip netns add "${prefix}2"
ip link add link0 netns "${prefix}1" type veth peer name link0 netns "${prefix}2"
for host in 1 2; do
  ip -n "$prefix$host" address add "10.77.0.$host/24" dev link0
  ip -n "$prefix$host" link set link0 up
  ip -n "$prefix$host" link set lo up
  [ -z "${RATE:-}" ] || tc -n "$prefix$host" qdisc add dev link0 root tbf rate "$RATE" burst 128k latency 1s
done

sleep 2  # until both ends see the carrier

# Stands in for ssh, with a host name and shared memory of the host's own.
cat > "$scratch/enter" <<SCRIPT
#!/bin/sh
[ "\$1" = -x ] && shift
host="\${1##*.}"; shift
exec ip netns exec "$prefix\$host" unshare --uts --ipc sh -c "hostname host\$host; \$*"
SCRIPT
chmod +x "$scratch/enter"
export FI_PROVIDER=tcp FI_TCP_IFACE=link0 UCX_TLS=tcp,self UCX_NET_DEVICES=link0
ip netns exec "${prefix}1" "$mpiexec" -launcher ssh -launcher-exec "$scratch/enter" \
  -iface link0 -hosts 10.77.0.1,10.77.0.2 -n 2 "$@"
echo "Bytes over the link: $(ip netns exec "${prefix}1" cat /sys/class/net/link0/statistics/tx_bytes)"
