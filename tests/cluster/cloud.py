"""A mock of AWS, whose instances are the lab's machines."""

import logging
import os
import threading
import time
from itertools import count

import boto3
from moto.ec2.exceptions import EC2ClientError
from moto.ec2.models import elastic_network_interfaces, instances
from moto.server import ThreadedMotoServer

from tests.cluster.hosts import GATEWAY

QUOTA = "MaxSpotInstanceCountExceeded"


class Cloud:
    """It launches the head, and refuses each worker until `has_quota` is set."""

    def __init__(self, lab):
        self._lab, self._names, self.has_quota = lab, {}, False
        os.environ["MOTO_IAM_LOAD_MANAGED_POLICIES"] = "true"
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        last_parts = count(10)
        elastic_network_interfaces.random_public_ip = lambda: f"198.51.100.{next(last_parts)}"
        launch = instances.InstanceBackend.run_instances

        def within_quota(*arguments, **options):
            if self._names and not self.has_quota:
                raise EC2ClientError(QUOTA, "Max spot instance count exceeded")
            return launch(*arguments, **options)

        instances.InstanceBackend.run_instances = within_quota
        ThreadedMotoServer(GATEWAY, 5000, verbose=False).start()
        self._ec2 = boto3.resource("ec2", "us-west-2")
        self.image = next(iter(self._ec2.images.all())).id
        self.group = self._ec2.create_security_group(GroupName="lab", Description="lab").id
        threading.Thread(target=self._follow_instances, daemon=True).start()

    def reclaim(self, name):
        """Take back a spot instance."""
        (wanted,) = (key for key, each in self._names.items() if each == name)
        boto3.Session().client("ec2", "us-west-2").terminate_instances(InstanceIds=[wanted])

    def _follow_instances(self):
        while True:
            for instance in self._ec2.instances.all():
                is_up = instance.state["Name"] in ("pending", "running")
                if is_up and instance.id not in self._names:
                    self._boot(instance)
                elif not is_up and self._names.get(instance.id) in self._lab.running:
                    self._lab.pull_plug(self._names[instance.id])
            time.sleep(1)

    def _boot(self, instance):
        name = self._names[instance.id] = f"worker{len(self._names)}" if self._names else "head"
        (pair,) = self._ec2.meta.client.describe_key_pairs(IncludePublicKey=True)["KeyPairs"]
        addresses = f"{instance.private_ip_address}/16", f"{instance.public_ip_address}/24"
        self._lab.boot(name, pair["PublicKey"], *addresses)
