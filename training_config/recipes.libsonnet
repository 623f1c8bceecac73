// Our recipes and their fair rival. All take template.libsonnet's arguments, and
//
//   labels   labelled rows a domain; null takes the size's own
local template = import 'template.libsonnet';

local e5 = 'intfloat/e5-small-v2';
local sizes = {
  full: { encoder: 'FacebookAI/roberta-base', pieces: 512, labels: null, unlabelled: null, epochs: 4, lr: 2e-5, trained: null, dropout: null },
  cpu: { encoder: e5, pieces: 128, labels: null, unlabelled: null, epochs: 1, lr: 1e-4, trained: 6, dropout: 0 },
  quick: { encoder: e5, pieces: 64, labels: 300, unlabelled: 300, epochs: 1, lr: 1e-4, trained: 6, dropout: 0 },
};

// All that two_pass and pooled share: encoder, pieces, labelled rows, optimizer and steps.
local common(size, encoder, target, seed, labels, source) =
  template(size, null, target, seed, source) {
    // It only turns off the departures of mdsc.jsonnet, which our gates do not need.
    as_printed:: true,
    labels:: if labels == null then chosen.labels else labels,
    encoder:: if encoder == null then chosen.encoder else encoder,

    local chosen = sizes[$.size],
    local rows = if $.labels == null then $.training_rows else std.min($.labelled_domains * $.labels, $.training_rows),
    local batches = std.max(std.ceil(rows / 16), 1),
    // With few labels, one epoch is too few steps.
    local epochs = if $.epochs != null then $.epochs else std.max(chosen.epochs, std.ceil(100 / batches)),

    reader+:: { max_pieces: chosen.pieces, truncation: { type: 'head_tail', tail_share: 0.5 } },
    dataset_reader+: { max_instances: null, labelled_per_domain: $.labels, labelled_seed: null },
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

local gated = {
  train_data_path: ['fdu-mtl:train', 'fdu-mtl:unlabelled'],
  dataset_reader+: { unlabelled_per_domain: sizes[$.size].unlabelled },
  model+: {
    shared_gate: { type: 'encoder', mask_rate: 0.105 },
    private_gate: { type: 'top_words', mask_rate: 0.11 },
    infer_domain: true,
    loss_weights+: { private_domain: 0.02 },
    // The shared gate is fitted beforehand, and needs no head start.
    domain_steps: 0,
    sentiment_steps: 0,
  },
};

local large = 'answerdotai/ModernBERT-large';
local encoders = import 'encoders.json';
// The plugin knows an encoder by its weights, in any folder. Jsonnet alone knows only its name.
local known_as(encoder) = if std.native('known_encoder') == null then encoder else std.native('known_encoder')(encoder);
local profile_of(encoder) =
  local name = known_as(encoder);
  if name != null && name in encoders.known then encoders.general + encoders.known[name]
  else std.trace('%s is not in encoders.json, so it gets the general recipe.' % encoder, encoders.general);

// With a readout and a fitted gate, the type bertmasker builds our model one_pass.
local one_pass(encoder) = {
  encoder:: if encoder != null then encoder else if $.size == 'quick' then e5 else large,
  // Whether steps train the encoder. If not, a few only train the private gate and the domain's guess.
  tuned:: (if $.labels == null then $.training_rows else $.labelled_domains * $.labels) >= $.labels_to_tune,
  labels_to_tune:: if profile.labels_to_tune == null then 1e9 else profile.labels_to_tune,
  // Where the encoder's states are kept; null is the run's folder.
  cache:: null,

  local profile = profile_of($.encoder),
  local steps = if $.size == 'full' then 500 else 100,

  reader+:: {
    prompt: profile.prompt,
    max_pieces: { full: 512, cpu: profile.max_pieces, quick: 64 }[$.size],
  },
  dataset_reader+: { labelled_seed: if $.labels == null then null else $.seed },
  vocabulary: { tokens_to_add: { labels: if $.labels == 0 then ['negative', 'positive'] else [] } },
  data_loader+: if $.tuned then {} else { unlabelled_ratio: null, batches_per_epoch: steps },
  model+: {
    readout: true,
    freeze_encoder: !$.tuned,
    encoder_layers: profile.layers,
    bf16_weights: profile.bf16_weights,
  },
  trainer+: {
    callbacks: [{ type: 'readout', cache: $.cache }] + super.callbacks,
    optimizer+: {
      lr: if profile.learning_rate == null then super.lr else profile.learning_rate,
      local readout = '(^head|readout)[.](weight|bias)',
      parameter_groups: [
        [['^(?!.*encoder[.]|.*%s)' % readout], { lr: 1e-3 }],
        // It is fitted beforehand, and only follows the encoder.
        [[readout], { lr: if $.tuned then 1e-4 else 0 }],
      ],
    },
  } + if $.tuned then {} else { num_epochs: 1, learning_rate_scheduler+: { warmup_steps: steps / 10 } },
};

{
  // One pass, and a readout that needs few labels or none. The masks explain.
  recommended(size='full', encoder=null, target=null, seed=13, labels=null, source=null)::
    common(size, encoder, target, seed, labels, source) + gated + one_pass(encoder),

  // The paper's two passes, with our gates.
  two_pass(size='full', encoder=null, target=null, seed=13, labels=null, source=null)::
    common(size, encoder, target, seed, labels, source) + gated + {
      local run = self,
      // It needs a pretrained head, which e5 lacks.
      model+: { masked_language_weight: if run.size == 'full' then 0.5 else 0 },
    },

  pooled(size='full', encoder=null, target=null, seed=13, labels=null, source=null)::
    common(size, encoder, target, seed, labels, source) + self.plainly,

  // Added to an experiment, it reads the masked text with two layers. They cannot predict hidden
  // pieces with the pretrained head.
  fast:: { model+: { second_pass_layers: 2, masked_language_weight: 0 } },

  // Added to an experiment of the paper's model, it gives that one's control: the same encoder,
  // pieces, optimizer and number of labelled rows, and one classifier.
  control:: self.plainly {
    data_loader+: { batches_per_epoch: null },
    trainer+: { grad_norm: false },
  },

  // Added to an experiment, it leaves the encoder and one classifier.
  plainly:: {
    as_printed:: true,
    local masker = super.model,
    local shared = ['encoder', 'freeze_encoder', 'trained_layers', 'encoder_dropout', 'bf16', 'hidden_size', 'class_weights', 'held_out_domain', 'regularizer', 'readout', 'encoder_layers', 'bf16_weights', 'int8'],
    model: { [key]: masker[key] for key in shared if key in masker } + { type: 'pooled' },
    trainer+: { callbacks: [if callback.type == 'bertmasker' then { type: 'explainer' } else callback for callback in super.callbacks] },
  },
}
