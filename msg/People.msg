# Everyone at one moment. An empty list means that nobody is there.

std_msgs/Header header
string source                    # The sensor or tracker that found them.
Person[] people
