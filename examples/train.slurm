#!/bin/bash
# Trains on four nodes, and goes on from its checkpoint whenever it is started again:
#
#     sbatch examples/train.slurm train.conllu --vectors glove-100 -o m.safetensors
#
#SBATCH --nodes=4 --ntasks-per-node=1 --cpus-per-task=16
#SBATCH --time=1:00:00 --open-mode=append
# The run is saved two minutes before the time limit.
#SBATCH --signal=TERM@120
# This covers preemption and failed nodes, but not the time limit. For that, submit the script
# again, or ahead of time with `sbatch --dependency=afternotok:JOB`.
#SBATCH --requeue

# pmix is for Open MPI. MPICH takes pmi2, and so does Intel MPI, with I_MPI_PMI_LIBRARY set to
# Slurm's libpmi2.so. In Slurm 22.05 and 23.02, srun does not inherit --cpus-per-task.
srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" --kill-on-bad-exit \
    pytreerae train "$@" --resume
