def main():
    print("")
