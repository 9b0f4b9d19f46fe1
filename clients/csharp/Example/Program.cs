using System;
using Rollwright;
using Rollwright.Dice.V1;

using var channel = Connection.Open("http://localhost:50051");
var answer = await new DiceService.DiceServiceClient(channel).RollAsync(
    new RollRequest { Expression = "2d6+3", Dice = new DiceSource { Seed = "oak" } });
Console.WriteLine(answer.Summary);
