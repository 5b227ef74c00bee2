#include <iostream>

#include <socialscene/action/join_group.hpp>
#include <socialscene/msg/groups.hpp>

int main()
{
  socialscene::msg::Groups message;
  message.groups.emplace_back().members = {"a", "b"};
  std::cout << message.groups[0].members.size() << ' '
            << int{socialscene::action::JoinGroup::Result::JOINED} << '\n';
}
