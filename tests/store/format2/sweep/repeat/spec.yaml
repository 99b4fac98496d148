datasets:
  pairs:
    clean_text: false
    max_tokens: 512
    vector_size: 2
    partial_vectors: false
    positive_label: []
    ragged: false
    max_rejected: 0.01
    trust_labels: false
    clean_dev: false
    train: ../../data/pairs.csv
    swap_before_split: false
    split_by: pair
    split_seed: 0
  own_test:
    clean_text: false
    max_tokens: 512
    vector_size: 2
    partial_vectors: false
    positive_label: []
    ragged: false
    max_rejected: 0.01
    trust_labels: false
    clean_dev: false
    train: ../../data/pairs.csv
    test: ../../data/test.csv
    swap_before_split: false
    split_by: pair
    split_seed: 0
  questions:
    clean_text: false
    max_tokens: 512
    vector_size: 2
    partial_vectors: false
    positive_label: []
    ragged: false
    max_rejected: 0.01
    trust_labels: false
    clean_dev: false
    train: ../../data/pairs.csv
    swap_before_split: false
    split_by: question
    split_seed: 0
  topics:
    clean_text: false
    max_tokens: 512
    vector_size: 2
    partial_vectors: false
    group_column: topic
    positive_label: []
    ragged: false
    max_rejected: 0.01
    trust_labels: false
    clean_dev: false
    train: ../../data/pairs.csv
    swap_before_split: false
    split_by: pair
    split_seed: 0
  vote_rows:
    clean_text: false
    max_tokens: 512
    vector_size: 2
    partial_vectors: false
    positive_label: []
    ragged: false
    max_rejected: 0.01
    trust_labels: false
    clean_dev: false
    train: ../../data/votes.csv
    swap_before_split: false
    split_by: pair
    split_seed: 0
  majority:
    clean_text: false
    max_tokens: 512
    vector_size: 2
    partial_vectors: false
    annotator_column: annotator
    positive_label: []
    ragged: false
    max_rejected: 0.01
    trust_labels: false
    clean_dev: false
    train: ../../data/votes.csv
    swap_before_split: false
    split_by: pair
    split_seed: 0
  tasks:
    clean_text: false
    max_tokens: 512
    vector_size: 2
    partial_vectors: false
    positive_label: []
    ragged: false
    max_rejected: 0.01
    trust_labels: false
    clean_dev: false
    train: ../../data/tasks.jsonl
    swap_before_split: false
    split_by: pair
    split_seed: 0
  triplets:
    clean_text: false
    max_tokens: 512
    vector_size: 2
    partial_vectors: false
    positive_label: []
    ragged: false
    max_rejected: 0.01
    trust_labels: false
    clean_dev: false
    train: ../../data/triplets.csv
    swap_before_split: false
    split_by: pair
    split_seed: 0
noise_rates:
- given
methods:
- guided
model:
  hidden: 2
epochs: 1
batch_size: 40
resources:
  executor: local
search:
  metric: accuracy
  selection: posterior
  sampler: tpe
  start: []
  pruner: none
  seeds: 1
