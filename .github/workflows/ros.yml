name: ROS 2

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        distribution: [humble, jazzy, lyrical]
    container: ros:${{ matrix.distribution }}-ros-base
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - name: Install dependencies
        run: |
          apt-get update
          apt-get install -y python3-pip python3-venv
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install --from-paths . --ignore-src -y
      - name: Test, launch files included
        run: |
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          ./run test
      - name: Demo
        run: |
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          ./run demo
