extends Node


func _ready() -> void:
	var referee := Rollwright.new()
	add_child(referee)
	var request := {"expression": "2d6+3", "dice": {"seed": "oak"}}
	var answer: Dictionary = await referee.send("dice.v1.DiceService/Roll", request)
	print(answer.error.message if answer.has("error") else answer.summary)
