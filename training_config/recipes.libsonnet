// Our recipe and its fair rival. Both take template.libsonnet's arguments, and
//
//   labels   labelled rows a domain; null takes the size's own
local template = import 'template.libsonnet';

local e5 = 'intfloat/e5-small-v2';
local sizes = {
  full: { encoder: 'FacebookAI/roberta-base', pieces: 512, labels: null, unlabelled: null, epochs: 4, lr: 2e-5, trained: null, dropout: null },
  cpu: { encoder: e5, pieces: 128, labels: null, unlabelled: null, epochs: 1, lr: 1e-4, trained: 6, dropout: 0 },
  quick: { encoder: e5, pieces: 64, labels: 300, unlabelled: 300, epochs: 1, lr: 1e-4, trained: 6, dropout: 0 },
};

// All that the two share: encoder, pieces, labelled rows, optimizer and steps.
local common(size, encoder, target, seed, labels) =
  template(size, null, target, seed) {
    labels:: if labels == null then chosen.labels else labels,
    encoder:: if encoder == null then chosen.encoder else encoder,

    local chosen = sizes[$.size],
    local rows = if $.labels == null then 22179 else std.min(16 * $.labels, 22179),
    local batches = std.ceil(rows / 16),
    // With few labels, one epoch is too few steps.
    local epochs = std.max(chosen.epochs, std.ceil(100 / batches)),

    reader+:: { max_pieces: chosen.pieces, truncation: { type: 'head_tail', tail_share: 0.5 } },
    dataset_reader+: { max_instances: null, labelled_per_domain: $.labels },
    data_loader: { type: 'review_batches', batch_size: 16, shuffle: true, unlabelled_ratio: 0, num_workers: 0 },
    model+: { trained_layers: chosen.trained, encoder_dropout: chosen.dropout, regularizer: null },
    trainer+: {
      num_epochs: epochs,
      optimizer: {
        type: 'fused_adamw',
        lr: chosen.lr,
        weight_decay: 0.01,
        // The layers above the encoder start from random weights.
        parameter_groups: [[['^(?!.*encoder[.])'], { lr: 1e-3 }]],
      },
      learning_rate_scheduler: { type: 'linear_with_warmup', warmup_steps: std.round(batches * epochs / 10) },
      grad_norm: 1.0,
    },
  };

{
  recommended(size='full', encoder=null, target=null, seed=13, labels=null)::
    common(size, encoder, target, seed, labels) {
      local run = self,
      train_data_path: ['fdu-mtl:train', 'fdu-mtl:unlabelled'],
      dataset_reader+: { unlabelled_per_domain: sizes[run.size].unlabelled },
      model+: {
        shared_gate: { type: 'encoder', mask_rate: 0.105 },
        private_gate: { type: 'top_words', mask_rate: 0.11 },
        infer_domain: true,
        // It needs a pretrained head, which e5 lacks.
        masked_language_weight: if run.size == 'full' then 0.5 else 0,
        loss_weights+: { private_domain: 0.02 },
        // The shared gate is fitted beforehand, and needs no head start.
        domain_steps: 0,
        sentiment_steps: 0,
      },
    },

  pooled(size='full', encoder=null, target=null, seed=13, labels=null)::
    common(size, encoder, target, seed, labels) + self.plainly,

  // Added to an experiment, it reads the masked text with two layers. They cannot predict hidden
  // pieces with the pretrained head.
  fast:: { model+: { second_pass_layers: 2, masked_language_weight: 0 } },

  // Added to an experiment, it leaves the encoder and one classifier.
  plainly:: {
    local masker = super.model,
    local shared = ['encoder', 'freeze_encoder', 'trained_layers', 'encoder_dropout', 'bf16', 'hidden_size', 'class_weights', 'held_out_domain', 'regularizer'],
    model: { [key]: masker[key] for key in shared } + { type: 'pooled' },
    trainer+: { callbacks: std.filter(function(own) own.type != 'bertmasker', super.callbacks) },
  },
}
