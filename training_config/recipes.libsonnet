// What to add to an experiment of template.libsonnet to get our recipe, or its fair rival.
local long_reviews = { reader+:: { truncation: { type: 'head_tail', tail_share: 0.5 } } };

{
  recommended: long_reviews {
    model+: {
      shared_gate: { type: 'counting', mask_rate: 0.15 },
      whole_words: true,
      infer_domain: true,
      // The counting gate needs no head start.
      domain_steps: 0,
      sentiment_steps: 0,
    },
  },

  // The same encoder, pieces, rows and optimizer, without masks.
  pooled: long_reviews {
    local masker = super.model,
    local shared = ['encoder', 'freeze_encoder', 'encoder_dropout', 'bf16', 'hidden_size', 'held_out_domain', 'regularizer'],
    model: { [key]: masker[key] for key in shared } + { type: 'pooled' },
    trainer+: { callbacks: [] },
  },
}
