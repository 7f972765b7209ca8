/** What `nvidia-smi -q -x` prints, cut down to the fields that Bursar reads and some near them. */
export const nvidiaSmiReport = (cards: { product: string; minor: number }[]): string => `<?xml version="1.0" ?>
<nvidia_smi_log>
\t<attached_gpus>${cards.length}</attached_gpus>
${cards
  .map(
    ({ product, minor }, index) => `\t<gpu id="00000000:0${index}:00.0">
\t\t<product_name>${product}</product_name>
\t\t<uuid>GPU-card-${index}</uuid>
\t\t<minor_number>${minor}</minor_number>
\t\t<gpu_part_number>N/A</gpu_part_number>
\t</gpu>`,
  )
  .join('\n')}
</nvidia_smi_log>
`;
