const WIDTH = 64;
const ALIGN = 32;
const EOS = 2;
const FIRST_PIECE = 259;

/**
 * A tiny GGUF file of the llama architecture that answers every prompt with one reply. Its weights are set, not
 * trained: it exercises a real inference engine (loading, chat template, streaming, usage), and no more.
 */
export function tinyModel(reply = "```js\ndone(6 * 7)\n```") {
  // The reply is cut into a few pieces, each a token that predicts the next one.
  const size = Math.ceil(reply.length / 4);
  const pieces = reply.match(new RegExp(`[^]{1,${size}}`, "gu"));
  if (new Set(pieces).size !== pieces.length) throw new Error("the reply's quarters must differ");
  const bytes = Array.from({ length: 256 }, (_, b) => `<0x${b.toString(16).toUpperCase().padStart(2, "0")}>`);
  const tokens = ["<unk>", "<s>", "</s>", ...bytes, ...pieces.map((p) => p.replaceAll(" ", "▁"))];
  const kinds = tokens.map((_, i) => (i === 0 ? 2 : i <= EOS ? 3 : i < FIRST_PIECE ? 6 : 1));

  const embedding = new Float32Array(tokens.length * WIDTH);
  const output = new Float32Array(tokens.length * WIDTH);
  for (const i of tokens.keys()) embedding[i * WIDTH + Math.max(0, i - FIRST_PIECE + 1)] = 1;
  for (const k of pieces.keys()) output[(FIRST_PIECE + k) * WIDTH + k] = 10;
  output[EOS * WIDTH + pieces.length] = 10;

  const ones = new Float32Array(WIDTH).fill(1);
  const zeros = new Float32Array(WIDTH * WIDTH);
  const tensors = [
    ["token_embd.weight", [WIDTH, tokens.length], embedding],
    ["output.weight", [WIDTH, tokens.length], output],
    ...["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"].map((n) => [`${n}.weight`, [WIDTH], ones]),
    ...["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"].map((n) => [
      `blk.0.${n}.weight`,
      [WIDTH, WIDTH],
      zeros,
    ]),
  ];

  const raw = (typed) => Buffer.from(typed.buffer);
  const u32 = (n) => raw(Uint32Array.of(n));
  const i32 = (n) => raw(Int32Array.of(n));
  const f32 = (n) => raw(Float32Array.of(n));
  const u64 = (n) => raw(BigUint64Array.of(BigInt(n)));
  const str = (s) => Buffer.concat([u64(Buffer.byteLength(s)), Buffer.from(s)]);
  const TYPE = new Map([
    [u32, 4],
    [i32, 5],
    [f32, 6],
    [str, 8],
  ]);
  const entry = ([key, write, value]) =>
    Array.isArray(value)
      ? [str(key), u32(9), u32(TYPE.get(write)), u64(value.length), ...value.map(write)]
      : [str(key), u32(TYPE.get(write)), write(value)];

  const template =
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}" +
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}";
  const metadata = [
    ["general.architecture", str, "llama"],
    ["general.name", str, "fixed-reply"],
    ["llama.context_length", u32, 32768],
    ["llama.embedding_length", u32, WIDTH],
    ["llama.feed_forward_length", u32, WIDTH],
    ["llama.block_count", u32, 1],
    ["llama.attention.head_count", u32, 1],
    ["llama.attention.layer_norm_rms_epsilon", f32, 1e-5],
    ["tokenizer.ggml.model", str, "llama"],
    ["tokenizer.ggml.tokens", str, tokens],
    ["tokenizer.ggml.scores", f32, tokens.map(() => 0)],
    ["tokenizer.ggml.token_type", i32, kinds],
    ["tokenizer.ggml.bos_token_id", u32, 1],
    ["tokenizer.ggml.eos_token_id", u32, EOS],
    ["tokenizer.chat_template", str, template],
  ];

  let offset = 0;
  const infos = tensors.flatMap(([name, shape, data]) => {
    const info = [str(name), u32(shape.length), ...shape.map(u64), u32(0), u64(offset)];
    offset += data.byteLength; // every tensor's size is a multiple of ALIGN
    return info;
  });
  const head = Buffer.concat([
    Buffer.from("GGUF"),
    u32(3),
    u64(tensors.length),
    u64(metadata.length),
    ...metadata.flatMap(entry),
    ...infos,
  ]);
  const padding = Buffer.alloc((ALIGN - (head.length % ALIGN)) % ALIGN);
  return Buffer.concat([head, padding, ...tensors.map(([, , data]) => raw(data))]);
}
