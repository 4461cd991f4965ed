// The VM sizes and images that the model knows.
import type { SupportedImage } from '../../core/batch.js';
import type { VmSize } from '../../core/ports/accounts.js';
import { listedVmSize, VM_SIZES } from '../../core/vm-sizes.js';

/** A size outside the table is read from its name, as `standard_l8s_v3` has 8 cores. */
export function vmSizeOf(size: string): VmSize | undefined {
  const name = size.toLowerCase();
  const known = listedVmSize(name);
  const [, series, cores, rest = ''] = /^standard_([a-z]+)([1-9]\d{0,2})([\w-]*)$/.exec(name) ?? [];
  if (known || !series) return known;
  return { name, family: `standard${series}${rest.replaceAll('_', '')}family`, cores: Number(cores) };
}

/** The dates are examples, not Microsoft's word. */
const RETIRING_SIZES = {
  standard_d1_v2: '2028-05-01',
  standard_d2_v2: '2028-05-01',
  standard_ds2_v2: '2028-05-01',
  standard_hb120rs_v2: '2027-05-31',
  standard_hc44rs: '2027-05-31',
  standard_np10s: '2027-05-31',
};

/** As Resource Manager lists them. */
export const SUPPORTED_SIZES: readonly VmSize[] = [
  ...VM_SIZES.filter(({ name }) => !(name in RETIRING_SIZES)),
  ...Object.entries(RETIRING_SIZES).flatMap(([name, date]) => {
    const size = vmSizeOf(name);
    return size ? { ...size, endOfLife: Date.parse(date) } : [];
  }),
].map(({ name, family, cores, endOfLife }: VmSize) => ({
  name,
  family,
  cores,
  ...(endOfLife && { endOfLife }),
}));

function image(urn: string, nodeAgentSku: string, endOfLife?: string): SupportedImage {
  const [publisher, offer, sku] = urn.split(':');
  return {
    nodeAgentSku,
    image: { publisher, offer, sku, version: 'latest' },
    os: nodeAgentSku.includes('windows') ? 'windows' : 'linux',
    ...(endOfLife && { endOfLife: Date.parse(endOfLife) }),
  };
}

/** The dates are examples, not Microsoft's word. */
export const SUPPORTED_IMAGES: readonly SupportedImage[] = [
  image('canonical:0001-com-ubuntu-server-focal:20_04-lts', 'batch.node.ubuntu 20.04', '2025-04-23'),
  image('canonical:0001-com-ubuntu-server-jammy:22_04-lts', 'batch.node.ubuntu 22.04', '2027-06-01'),
  image('canonical:ubuntu-24_04-lts:server', 'batch.node.ubuntu 24.04'),
  image('microsoft-azure-batch:ubuntu-server-container:20-04-lts', 'batch.node.ubuntu 20.04', '2025-04-23'),
  image('microsoft-dsvm:ubuntu-hpc:2204', 'batch.node.ubuntu 22.04'),
  image('almalinux:almalinux-x86_64:9-gen2', 'batch.node.el 9'),
  image('microsoftwindowsserver:windowsserver:2016-datacenter', 'batch.node.windows amd64', '2027-02-12'),
  image('microsoftwindowsserver:windowsserver:2022-datacenter', 'batch.node.windows amd64'),
];
