#include <google/protobuf/util/json_util.h>
#include <rollwright/client.h>
#include <rollwright/d100/v1/combat.grpc.pb.h>

#include <iostream>

namespace d100 = rollwright::d100::v1;

int main() {
  rollwright::Client client("localhost:50051");
  auto combat = d100::CombatService::NewStub(client.channel());

  d100::AttackRequest request;
  request.mutable_attacker()->set_id("kai");
  (*request.mutable_attacker()->mutable_skills())["Sword"] = 70;
  request.mutable_defender()->set_id("rex");
  request.mutable_weapon()->set_skill("Sword");
  request.mutable_weapon()->set_damage("1d8+1");
  request.mutable_dice()->set_seed("oak");

  d100::AttackResponse answer;
  grpc::Status status = combat->Attack(client.NewContext().get(), request, &answer);
  if (!status.ok()) {
    std::cerr << status.error_message() << '\n';
    return 1;
  }
  std::string json;
  if (!google::protobuf::util::MessageToJsonString(answer, &json).ok()) return 1;
  std::cout << answer.summary() << '\n' << json << '\n';
}
