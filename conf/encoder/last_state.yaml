name: last_state
hidden: 50
layers: 1
bidirectional: false
