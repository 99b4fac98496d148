datasets:
  pairs: {train: data/pairs.csv, vector_size: 2}
  own_test: {train: data/pairs.csv, vector_size: 2, test: data/test.csv}
  questions: {train: data/pairs.csv, vector_size: 2, split_by: question}
  topics: {train: data/pairs.csv, vector_size: 2, group_column: topic}
  vote_rows: {train: data/votes.csv, vector_size: 2}
  majority: {train: data/votes.csv, vector_size: 2, annotator_column: annotator}
  tasks: {train: data/tasks.jsonl, vector_size: 2}
  triplets: {train: data/triplets.csv, vector_size: 2}
noise_rates: [given]
methods: [guided]
model: {hidden: 2}
epochs: 1
batch_size: 40
resources: {executor: local}
