# Where each toolkit logs our columns. Of several names, the first that a row has is read.
lmms_eval:
  question_id: [doc_id]
  answer: [filtered_resps]
  truth: [target]
  scene_id: [doc.scene_id, doc.scene_name]
  kind: [doc.question_type]
  question: [doc.question]

llava:
  answer: [text]
  question: [prompt]

vlmevalkit:
  question_id: [index]
  answer: [prediction]
  truth: [answer]
  scene_id: [scene_id, scene_name]
  kind: [category, question_type]
