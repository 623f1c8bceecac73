// The config that `bertmasker fit` runs: a recipe, and then what the user's rows and options change.
// bertmasker_plugin/fitting/config.py gives the facts of the plan.
local recipes = import 'recipes.libsonnet';

local first(value, otherwise) = if value == null then otherwise else value;

// Tuning takes about so many steps, in at most so many epochs.
local wanted_steps = 300, most_epochs = 8;
// Enough to count words by. More would only slow the start.
local most_unlabelled = 50000;
// A model goes on reading texts as it has learned to.
local reading_keys = [
  'encoder', 'max_pieces', 'truncation', 'prompt', 'protect_punctuation',
  'stop_words', 'sentiment_words', 'negations', 'intensifiers',
];

function(plan)
  local start = plan.start, rows = plan.rows, on_gpu = plan.device >= 0;
  // The gates change no verdict of a new model, so its trial does without them.
  local masks = if start == null then plan.domains > 1 && !plan.is_trial else start.model.type == 'bertmasker';
  // A trial holds rows out for the scores, and corrections keep those that the earlier model held out.
  local labelled = [
    name
    for name in if plan.is_trial || plan.corrects then ['train'] else ['train', 'dev', 'test']
    if rows[name] > 0
  ];
  local labelled_rows = std.foldl(function(sum, name) sum + rows[name], labelled, 0);

  local default_encoder =
    if plan.multilingual != null then plan.multilingual.encoder
    else if on_gpu then null
    else 'intfloat/e5-small-v2';

  local recipe = (if plan.has_readout then recipes.recommended else recipes.two_pass)(
    size=if on_gpu then 'full' else 'cpu',
    encoder=if start != null then start.model.encoder else first(plan.encoder, default_encoder),
    seed=plan.seed,
  );

  local new_model = {
    reader+:: { sentiment_words: plan.lexicon }
              + if plan.multilingual == null then {} else { stop_words: plan.multilingual.stop_words },
    vocabulary: { tokens_to_add: { labels: plan.untrained_classes } },
  };

  local earlier_model = {
    local reader = super.reader,
    local frozen = super.model.freeze_encoder,
    // What the earlier config left out takes the reader's default, as it did then.
    reader:: { [key]: reader[key] for key in std.objectFields(reader) if !std.member(reading_keys, key) }
             + { max_pieces: 128 }
             + { [key]: start.reader[key] for key in reading_keys if key in start.reader },
    model: start.model + { held_out_domain: null }
           + (if plan.has_readout then { freeze_encoder: frozen } else {})
           + (if masks then { domain_steps: 0, sentiment_steps: 0 } else {}),
    vocabulary: { tokens_to_add: std.prune({ labels: start.labels, domain_labels: start.domains }) },
    trainer+: { callbacks: [{ type: 'start_from', archive: start.archive }] + super.callbacks },
  };

  local options = {
    local batches = std.prune({ batch_size: plan.batch_size }),
    reader+:: plan.word_lists + std.prune({ max_pieces: plan.max_pieces }),
    data_loader+: batches,
    validation_data_loader+: batches,
    model+: if masks && plan.mask_rate != null then { shared_gate+: { mask_rate: plan.mask_rate } } else {},
    trainer+: { cuda_device: plan.device },
  };

  local data = {
    // They serve the gate, and a new readout.
    local reads_unlabelled = rows.unlabelled > 0 && (masks || start == null),
    train_data_path: labelled + (if reads_unlabelled then ['unlabelled'] else []),
    // The last epoch counts: the final run has no rows left to choose another by.
    validation_data_path: null,
    dataset_reader+: if rows.unlabelled <= most_unlabelled then {} else {
      unlabelled_per_domain: std.floor(most_unlabelled / std.max(plan.domains, 1)),
    },
    model+: { class_weights: plan.class_weights },
  };

  local tuning = {
    local batches = std.ceil(labelled_rows / self.data_loader.batch_size),
    local enough = std.min(std.ceil(wanted_steps / batches), most_epochs),
    local epochs = first(plan.epochs, std.max(enough, if on_gpu then 3 else 1)),
    // So that a few corrections do not undo what the model knows.
    local gently(settings) = if plan.corrects then settings { lr: super.lr / 3 } else settings,
    trainer+: {
      num_epochs: epochs,
      learning_rate_scheduler+: { warmup_steps: std.floor(batches * epochs / 10) },
      optimizer: gently(super.optimizer) {
        parameter_groups: [[group[0], gently(group[1])] for group in super.parameter_groups],
      },
    },
  };

  local frozen = {
    // The steps train only the private gate and the domain's guesser, if there are any.
    local twice = std.ceil(2 * (labelled_rows + rows.unlabelled) / self.data_loader.batch_size),
    local steps = if masks then std.min(super.data_loader.batches_per_epoch, twice) else 1,
    data_loader+: { batches_per_epoch: steps },
    trainer+: { learning_rate_scheduler+: { warmup_steps: std.floor(steps / 10) } },
  };

  local running = {
    local readout = { cross_validate: plan.cross_validates, correct: plan.corrects && !plan.tunes_encoder },
    trainer+: {
      // It never stops early. Saying so spares AllenNLP's warning.
      patience: self.num_epochs,
      callbacks: [
        if callback.type == 'readout' then callback + readout else callback
        for callback in super.callbacks
        if !(plan.is_trial && callback.type == 'explainer')
      ] + [{ type: 'time_left' }],
      checkpointer: { type: 'exact', save_every_num_seconds: 120 },
    },
  };

  {
    labels_to_tune: recipe.labels_to_tune,
    config: recipe { tuned:: plan.tunes_encoder }
            + (if masks then {} else recipes.plainly)
            + (if start == null then new_model else earlier_model)
            + options
            + data
            + (if plan.tunes_encoder then tuning else frozen)
            + running,
  }
