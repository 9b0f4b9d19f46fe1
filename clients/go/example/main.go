package main

import (
	"context"
	"fmt"
	"log"

	"rollwright"
	dicev1 "rollwright/dice/v1"
)

func main() {
	conn, err := rollwright.Dial("localhost:50051", rollwright.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()

	answer, err := dicev1.NewDiceServiceClient(conn).Roll(context.Background(), &dicev1.RollRequest{
		Expression: "2d6+3",
		Dice:       &dicev1.DiceSource{Seed: new("oak")},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer.Summary)
}
