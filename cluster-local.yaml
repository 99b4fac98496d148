# `ray up cluster-local.yaml`, from the root of the checkout: your own machines, over SSH.
# Fill in the values marked REPLACE first. docs/clusters.md has the steps.
cluster_name: lnrc-local

provider:
  type: local
  head_ip: REPLACE-head  # It holds the sweep folder, and trains too.
  worker_ips: [REPLACE-workers]

auth:
  ssh_user: REPLACE-user
  ssh_private_key: ~/.ssh/id_ed25519  # The head gets a copy, to reach the workers.

file_mounts:
  ~/lnrc/lnrc: ./lnrc
  ~/lnrc/analysis: ./analysis
  ~/lnrc/sweeps: ./sweeps
  ~/lnrc/README.md: ./README.md
  ~/lnrc/pyproject.toml: ./pyproject.toml
  ~/lnrc/constraints.txt: ./constraints.txt
rsync_exclude: ["**/__pycache__"]

initialization_commands: []
setup_commands:
  - test -d ~/venv || python3 -m venv ~/venv
  - grep -q venv/bin ~/.bashrc || echo 'export PATH=~/venv/bin:$PATH' >> ~/.bashrc
  - cd ~/lnrc && ~/venv/bin/pip install --constraint constraints.txt '.[encoders]'
head_setup_commands: []
worker_setup_commands: []

# This provider needs the older autoscaler. A job that is stopped would otherwise have 3 s, too few
# to write its report.
head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; export RAY_enable_autoscaler_v2=0 RAY_JOB_STOP_WAIT_TIME_S=120;
    ray start --head --port=6379 --object-manager-port=8076
    --autoscaling-config=~/ray_bootstrap_config.yaml --dashboard-host=127.0.0.1
    --disable-usage-stats
worker_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; export RAY_JOB_STOP_WAIT_TIME_S=120;
    ray start --address=$RAY_HEAD_IP:6379 --object-manager-port=8076 --disable-usage-stats
