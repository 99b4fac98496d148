# `ray up cluster.yaml`, from the root of the checkout: a CPU head and spot GPU workers on AWS.
# Fill in the two values marked REPLACE first. docs/clusters.md has the steps.
cluster_name: lnrc
max_workers: 8
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-west-2
  availability_zone: us-west-2a,us-west-2b
  cache_stopped_nodes: false  # Terminate nodes: a stopped one still pays for its disk.

auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}  # The head holds the sweep folder and trains nothing.
    node_config:
      InstanceType: m6i.xlarge
      ImageId: &image ami-REPLACE  # Ubuntu 24.04 with NVIDIA's driver 580 or later.
      SecurityGroupIds: &groups [sg-REPLACE]  # Ray's own group would open SSH to everyone.
      BlockDeviceMappings: &disk
        - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 150, VolumeType: gp3}}
  gpu:
    min_workers: 0
    max_workers: 8
    resources: {CPU: 4, GPU: 1}
    node_config:
      InstanceType: g5.xlarge
      InstanceMarketOptions: {MarketType: spot}
      ImageId: *image
      SecurityGroupIds: *groups
      BlockDeviceMappings: *disk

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
  - sudo apt-get -o DPkg::Lock::Timeout=600 update -qq
  - sudo apt-get -o DPkg::Lock::Timeout=600 install -y -qq python3-venv python3-dev gcc  # Triton compiles C.
  - test -d ~/venv || python3 -m venv ~/venv
  - grep -q venv/bin ~/.bashrc || echo 'export PATH=~/venv/bin:$PATH' >> ~/.bashrc
  - cd ~/lnrc && ~/venv/bin/pip install --constraint constraints.txt '.[aws]' '.[encoders]'
head_setup_commands: []
worker_setup_commands: []

# A job that is stopped would otherwise have 3 s, too few to write its report.
head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; export RAY_JOB_STOP_WAIT_TIME_S=120;
    ray start --head --port=6379 --object-manager-port=8076
    --autoscaling-config=~/ray_bootstrap_config.yaml --dashboard-host=127.0.0.1
    --disable-usage-stats
worker_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; export RAY_JOB_STOP_WAIT_TIME_S=120;
    ray start --address=$RAY_HEAD_IP:6379 --object-manager-port=8076 --disable-usage-stats
